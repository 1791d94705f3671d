/** @import { AccountDetail } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button, field, select } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, titled } from "../ui/text.js";
import { idBox } from "./grant-forms.js";

/** @param {AbortSignal} life @param {Value<AccountDetail>} detail */
export function trustedSection(life, detail) {
  const title = t("Trusted senders", "受信任的发送者");
  const { account_id } = detail.now.account;
  const lowered = t(
    "If their DM is a member, it starts afresh as a guest: its Assignments are stopped and its reminders paused.",
    "如果对方的私聊是成员，它将作为访客重新开始：任务会被停止，提醒会被暂停。",
  );
  return section(
    title,
    t(
      "A trusted sender's DM is a member, unless its Grant says otherwise. In a group, access is the group's.",
      "受信任的发送者的私聊具有成员权限，除非其授权另有设置。在群聊里，权限以群为准。",
    ),
    liveList(life, detail, {
      label: title,
      none: t("Nobody is trusted.", "还没有受信任的人。"),
      look: "list",
      rows: ({ trusted }) => trusted,
      keyOf: (sender) => sender.sender_id,
      build: ({ sender_id, name }) =>
        h(
          "li",
          { class: "row" },
          titled(name || t("Unnamed sender", "未命名的发送者"), facts(sender_id)),
          button(t("Stop trusting", "取消信任"), () =>
            confirm(
              t("Stop trusting this sender?", "取消信任这位发送者？"),
              lowered,
              t("Stop trusting", "取消信任"),
              () => call("provider.trust", { account_id, sender_id, trusted: false }),
            ),
          ),
        ),
    }),
    h(
      "div",
      {},
      button(t("Trust a sender", "信任发送者"), () => openTrust(detail.now)),
    ),
  );
}

/** @param {AccountDetail} detail */
function openTrust({ account: { account_id }, conversations }) {
  const heard = new Map(conversations.map((each) => [each.sender_id, each.sender_name]));
  const [id, name] = [idBox(), h("input", { maxlength: 200, autocomplete: "off" })];
  const onchange = () => {
    id.value = known.value;
    name.value = heard.get(known.value) ?? "";
  };
  /** @type {[string, string][]} */
  const options = [...heard].map(([key, called]) => [key, `${called} (${key})`]);
  const known = select([["", t("Somebody else", "其他人")], ...options], "", { onchange });
  const action = () =>
    call("provider.trust", { account_id, sender_id: id.value.trim(), name: name.value.trim() });
  const warning = t(
    "In their DM, they can then have the bot use its granted folders, shell and MCP servers. Anyone can take a name, so check the id.",
    "此后对方可以在私聊中让 Bot 使用已授权的文件夹、命令行和 MCP 服务器。名字可以冒用，请核对 ID。",
  );
  openForm(
    { title: t("Trust a sender", "信任发送者"), submit: t("Trust", "信任"), action },
    heard.size > 0 && field(t("Who has written", "联系过的人"), known),
    field(t("Sender id", "发送者 ID"), id),
    field(t("Name (optional)", "名称（可选）"), name),
    h("p", { class: "caution" }, warning),
  );
}
