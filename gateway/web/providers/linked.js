/** Who the Human is on a platform. */
/** @import { AccountDetail } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, titled } from "../ui/text.js";
import { copyable } from "./credentials.js";

/** @param {AbortSignal} life @param {Value<AccountDetail>} detail */
export function linkedSection(life, detail) {
  const title = t("Your own chat", "你自己的私聊");
  const { account_id } = detail.now.account;
  const shown = h("div", { class: "stack", "aria-live": "polite" });
  const how = t(
    "Send it to the bot in a direct message, within ten minutes. Whoever sends it is you to the bot.",
    "请在十分钟内私聊发给 Bot。谁发送它，Bot 就把谁当作你。",
  );
  const make = button(t("Get a code", "获取验证码"), async () => {
    const { code } = await call("provider.link_code", { account_id });
    fill(shown, copyable(t("One-time code", "一次性验证码"), code), note(how));
  });
  let count = 0;
  detail.watch(life, ({ account, linked = [] }) => {
    make.disabled = !account.bot_id;
    if (linked.length > count) fill(shown);
    count = linked.length;
  });
  /** @param {string} sender_id */
  const unlink = (sender_id) =>
    confirm(
      t("Unlink this sender?", "解除这位发送者的关联？"),
      t(
        "Their DM becomes a guest, and gets nothing more of yours.",
        "对方的私聊将变为访客，不会再收到你的任何内容。",
      ),
      t("Unlink", "解除关联"),
      () => call("provider.unlink", { account_id, sender_id }),
    );
  return section(
    title,
    t(
      "Once you are linked, your DM there and the bot's DM here are one conversation, and approvals and questions reach you there.",
      "关联后，你在那里的私聊与这里和 Bot 的私聊是同一个对话，审批和提问也会发到那里。",
    ),
    liveList(life, detail, {
      label: title,
      none: t("You are not linked yet.", "你还没有关联。"),
      look: "list",
      rows: ({ linked = [] }) => linked,
      keyOf: (sender) => sender.sender_id,
      build: ({ sender_id, name }) =>
        h(
          "li",
          { class: "row" },
          titled(name || t("Unnamed sender", "未命名的发送者"), facts(sender_id)),
          button(t("Unlink", "解除关联"), () => unlink(sender_id)),
        ),
    }),
    shown,
    h("div", {}, make),
  );
}
