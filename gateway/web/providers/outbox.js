/** What bots sent to other platforms, and what is known of each send. */
/** @import { Intent, IntentState, Settlement } from "../protocol.js" */
import { choices, decision } from "../cards/actions.js";
import { botName, named, platformName } from "../chat/names.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Pages } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { liveList } from "../ui/live-list.js";
import { section } from "../ui/page.js";
import { empty } from "../ui/states.js";
import { facts, tag } from "../ui/text.js";
import { conversationName, SETTLEMENTS, UNKNOWN_ADVICE } from "./wording.js";

/** @type {Record<IntentState, [import("../ui/text.js").Tag, ...offered: Settlement[]]>} */
const STATES = {
  queued: [[t("Waiting to be sent", "等待发送")], "abandon"],
  sending: [[t("Being sent", "发送中"), "accent"]],
  sent: [[t("Sent", "已发送"), "good"]],
  failed: [[t("Not sent", "未发送"), "bad"], "send-again", "abandon"],
  "unknown-outcome": [
    [t("May or may not have arrived", "不确定是否送达"), "warn"],
    "arrived",
    "send-again",
    "abandon",
  ],
  abandoned: [[t("Abandoned", "已放弃")]],
};

/** @param {AbortSignal} life @param {string} [bot_id] Shows only this bot's. */
export function outbox(life, bot_id) {
  const title = t("Outbox", "发件箱");
  /** @param {string | null} cursor */
  const page = async (cursor) => {
    const found = await call("outbox.list", { bot_id, cursor });
    return { sends: await addressed(found.intents), cursor: found.cursor };
  };
  const list = liveList(life, new Pages(life, page, ["providers"]), {
    label: title,
    look: "list",
    rows: (all) => all.flatMap((each) => each.sends),
    keyOf: ({ intent }) => intent.intent_id,
    build: sendRow,
    none: empty(t("Nothing has been sent yet", "还没有发送过消息")),
  });
  const hint = t(
    "What went to other platforms, newest first. A send in doubt waits for your word.",
    "发往其他平台的消息，最新的在前。结果不确定的会等你处理。",
  );
  return section(title, hint, list);
}

/** @param {Intent[]} intents */
async function addressed(intents) {
  const { accounts } = await call("provider.list", {});
  const used = accounts.filter((each) => intents.some((it) => it.account_id === each.account_id));
  const details = await Promise.all(
    used.map(({ account_id }) => call("provider.get", { account_id })),
  );
  return intents.map((intent) => {
    const detail = details.find(({ account }) => account.account_id === intent.account_id);
    const seen = detail?.conversations.find((it) => it.conversation_id === intent.conversation_id);
    return {
      intent,
      platform: detail
        ? platformName(detail.account.platform)
        : t("Removed account", "已删除的账号"),
      place:
        seen && (seen.name || seen.kind === "dm") ? conversationName(seen) : intent.conversation_id,
    };
  });
}

/** @param {{intent: Intent, platform: string, place: string}} send */
function sendRow({ intent, platform, place }) {
  const { intent_id, part_count: parts, parts_sent: sent, state, text } = intent;
  const [look, ...offered] = STATES[state];
  const partly =
    sent > 0 &&
    state !== "sent" &&
    t(`${sent} of ${parts} parts arrived`, `已送达 ${sent}/${parts} 段`);
  const settling = offered.map((how) =>
    decision(SETTLEMENTS[how], () => call("outbox.settle", { intent_id, how })),
  );
  const author = named(() => botName(intent.bot_id));
  return h(
    "li",
    { class: "stack" },
    h(
      "div",
      {},
      h("div", { class: "row" }, h("h3", { class: "grow" }, author), tag(...look)),
      facts(
        platform,
        place,
        moment(intent.created_at),
        intent.file_id && t("A file", "文件"),
        partly,
      ),
    ),
    text && h("p", { class: "prose sent-text", dir: "auto", tabindex: 0 }, text),
    state !== "sent" && intent.detail && facts(intent.detail),
    state === "unknown-outcome" && h("p", { class: "caution" }, UNKNOWN_ADVICE),
    settling.length > 0 && choices(settling),
  );
}
