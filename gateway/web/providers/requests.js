/** Conversations that wrote to the bot without a Grant. */
/** @import { AccountDetail, Sighting } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { openRequest } from "../audiences/access-form.js";
import { decision } from "../cards/actions.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { liveList } from "../ui/live-list.js";
import { dotted, facts, tag, titled } from "../ui/text.js";
import { conversationName } from "./wording.js";

/** Those that wait come before those that were declined. @param {AbortSignal} life @param {Value<AccountDetail>} detail @param {string} none */
export function requestList(life, detail, none) {
  return liveList(life, detail, {
    label: t("Requests", "请求"),
    none,
    look: "list",
    rows: ({ conversations }) =>
      ["requested", "declined"].flatMap((standing) =>
        conversations.filter((each) => each.standing === standing),
      ),
    keyOf: (each) => each.conversation_id,
    build: requestRow,
  });
}

/** @param {Sighting} seen */
function requestRow(seen) {
  const { account_id, conversation_id, sender_id, sender_name } = seen;
  const waits = seen.standing === "requested";
  const item_id = `conversation-request:${account_id}:${conversation_id}`;
  const sender = `${sender_name} (${sender_id})`;
  const grant = () =>
    openRequest(dotted(seen.kind !== "dm" && conversationName(seen), sender), (access) =>
      waits
        ? call("human_inbox.act", { item_id, action: "grant", text: access })
        : call("provider.grant", { binding_id: account_id, conversation_id, access }),
    );
  const decline = () => call("human_inbox.act", { item_id, action: "decline" });
  return h(
    "li",
    { class: "row" },
    titled(
      conversationName(seen),
      facts(seen.kind !== "dm" && !seen.name && conversation_id, sender, moment(seen.first_at)),
    ),
    !waits && tag(t("Declined", "已拒绝")),
    decision(t("Grant", "授权"), grant, waits ? "primary" : ""),
    waits && decision(t("Decline", "拒绝"), decline),
  );
}
