/** @import { AccountDetail } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button, field, select } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, titled } from "../ui/text.js";
import { idBox } from "./grant-forms.js";

/** @param {AbortSignal} life @param {Value<AccountDetail>} detail */
export function trustedSection(life, detail) {
  const title = t("Trusted senders", "受信任的发送者");
  const { account_id } = detail.now.account;
  return section(
    title,
    t(
      "Everyone else is an outsider. The bot chats with outsiders, but asks you before it uses your folders, the web or MCP tools for them, or changes its persona, policies or schedules.",
      "其他人都算外部人员。Bot 可以和他们聊天，但为他们使用你的文件夹、网络或 MCP 工具，或修改人设、策略和定时任务之前，会先问你。",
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
          titled(name || sender_id, name && facts(sender_id)),
          button(t("Stop trusting", "取消信任"), () =>
            call("provider.trust", { account_id, sender_id, trusted: false }),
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
    "From now on the bot acts on their word without those extra questions. Anyone can take a name, so check the id.",
    "此后 Bot 按对方的话行事时不再额外询问你。名字可以冒用，请核对 ID。",
  );
  openForm(
    { title: t("Trust a sender", "信任发送者"), submit: t("Trust", "信任"), action },
    heard.size > 0 && field(t("Who has written", "联系过的人"), known),
    field(t("Sender id", "发送者 ID"), id),
    field(t("Name (optional)", "名称（可选）"), name),
    h("p", { class: "caution" }, warning),
  );
}
