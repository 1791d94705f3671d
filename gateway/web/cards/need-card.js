/** Something that waits for the Human, answered where it is shown. */
/** @import { Child } from "../core/dom.js" */
/** @import { HumanItem } from "../protocol.js" */
import { viaMark } from "../audiences/wording.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { icon } from "../ui/icon.js";
import { markdown } from "../ui/markdown.js";
import { advised, choice, decision } from "./actions.js";
import { approvalParts } from "./approval.js";
import { grantRequestParts } from "./grant-request.js";
import { headline } from "./headline.js";
import { pausedBotParts } from "./paused-bot.js";
import {
  conversationRequestParts,
  stoppedAccountParts,
  troubledSendParts,
} from "./provider-needs.js";
import { questionParts } from "./question.js";
import { searchRequestParts } from "./search-request.js";
import { secretRequestParts } from "./secret-request.js";
import { unpublishedParts } from "./unpublished.js";

/** @type {Record<string, [import("../ui/icon.js").IconName, (item: HumanItem) => Child]>} */
const KINDS = {
  approval: ["warning", approvalParts],
  question: ["question", questionParts],
  "assignment-question": ["question", questionParts],
  "grant-request": ["folder", grantRequestParts],
  "search-request": ["search", searchRequestParts],
  "secret-request": ["question", secretRequestParts],
  unpublished: ["warning", unpublishedParts],
  "needs-repair": ["warning", repairParts],
  "loop-paused": ["pause", loopParts],
  "join-request": ["hash", joinParts],
  "bot-paused": ["pause", pausedBotParts],
  "conversation-request": ["link", conversationRequestParts],
  "account-stopped": ["warning", stoppedAccountParts],
  "mcp-sign-in": ["link", signInParts],
  "unknown-outcome": ["question", troubledSendParts],
  "send-failed": ["warning", troubledSendParts],
};

let cards = 0;

/** @param {{item: HumanItem}} props */
export function needCard({ item }) {
  const [symbol, parts] = KINDS[item.kind] ?? ["info", plainParts];
  const id = `need-${++cards}`;
  return h(
    "div",
    { class: "need-card card stack", role: "group", "aria-labelledby": id },
    h("p", { class: "headline", id }, icon(symbol), h("strong", {}, headline(item))),
    item.via && viaMark(item.via),
    parts(item),
  );
}

/** @param {HumanItem} item */
function repairParts(item) {
  const advice = t(
    "It may or may not have happened. Check first: trying again could do it twice.",
    "这个操作可能已经生效，也可能没有。请先核实：重试可能导致重复执行。",
  );
  const retry = choice(item, "retry", t("Try again", "重试"));
  return advised(quoted(item), advice, retry, choice(item, "drop", t("Leave it", "不再处理")));
}

/** @param {HumanItem} item */
function loopParts(item) {
  const advice = t(
    "This keeps bots from answering each other for ever. What they wrote is kept.",
    "这是为了防止 Bot 之间无休止地互相回复。已发出的消息都还在。",
  );
  const go = choice(item, "continue", t("Let them continue", "让它们继续"), "primary");
  return advised(quoted(item), advice, go, choice(item, "dismiss", t("End it here", "到此为止")));
}

/** @param {HumanItem} item */
function joinParts(item) {
  const advice = t("A member can read all of the group.", "成员可以看到群里的全部内容。");
  const accept = choice(item, "accept", t("Accept", "同意"), "primary");
  return advised(null, advice, accept, choice(item, "decline", t("Decline", "拒绝")));
}

/** @param {HumanItem} item */
function signInParts(item) {
  const advice = t(
    "Until then it cannot use this MCP server's tools.",
    "登录之前，它无法使用这个 MCP 服务器的工具。",
  );
  const signIn = async () => {
    const { openSignIn } = await import("../profile/mcp-sign-in.js");
    await openSignIn({ bot_id: item.bot_id ?? "", name: item.subject ?? "" });
  };
  const later = choice(item, "dismiss", t("Not now", "暂不登录"));
  return advised(null, advice, decision(t("Sign in", "登录"), signIn, "primary"), later);
}

/** A kind with no card of its own still offers what the host does. @param {HumanItem} item */
function plainParts(item) {
  const offered = (item.actions ?? []).map((action) => choice(item, action, action));
  return advised(quoted(item), false, offered);
}

/** @param {HumanItem} item */
const quoted = ({ excerpt }) => excerpt && h("blockquote", {}, markdown(excerpt));
