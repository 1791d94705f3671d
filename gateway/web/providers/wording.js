/** The wording and addresses that the platforms' screens and cards share. */
/** @import { AccountStatus, Collect, LinkState, Settlement, Sighting } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";

export const ANY_CONVERSATION = "*";

/** @param {string[]} [path] @param {import("../core/route.js").Query} [query] */
export const providersHref = (path = [], query = {}) =>
  href(["settings", "platforms", ...path], query);

/** @param {string} accountId */
export const accountHref = (accountId) => providersHref(["account", accountId]);

/** @type {Record<Collect, string>} */
export const COLLECTS = {
  mentions: t("Mentions only", "仅限提及"),
  all: t("Everything said", "全部消息"),
};

/** @type {Record<Settlement, string>} */
export const SETTLEMENTS = {
  arrived: t("It arrived", "已送达"),
  "send-again": t("Send again", "重新发送"),
  abandon: t("Abandon", "放弃"),
};

export const UNKNOWN_ADVICE = t(
  "Look in the conversation first: sending again could post it twice.",
  "请先到那个对话里核实：重新发送可能导致重复。",
);

/** @type {Record<LinkState, [tone: string, label: string]>} */
const LINKS = {
  online: ["good", t("Online", "在线")],
  connecting: ["", t("Connecting", "连接中")],
  offline: ["warn", t("Offline, trying again", "离线，正在重试")],
  paused: ["", t("Paused", "已暂停")],
  stopped: ["bad", t("Stopped, needs you", "已停止，需要你处理")],
  unbound: ["warn", t("No bot yet", "尚未绑定 Bot")],
};

/** @param {[tone: string, label: string]} look */
export const tag = ([tone, label]) => h("span", { class: `tag ${tone}` }, label);

/** @param {AccountStatus} account */
export const linkTag = ({ state }) => tag(LINKS[state]);

/** @param {AccountStatus} account */
export const waitingSends = ({ waiting_sends: count }) =>
  count > 0 && t(`${count} waiting to be sent`, `${count} 条待发送`);

/** @param {Sighting} seen */
export function conversationName({ kind, name, sender_name, conversation_id }) {
  if (kind === "dm") return t(`DM with ${sender_name}`, `与 ${sender_name} 的私聊`);
  return name || conversation_id;
}

/** A quiet line of whichever parts there are. @param {(string | false | null | undefined)[]} parts */
export const facts = (...parts) =>
  h("p", { class: "muted small" }, parts.filter(Boolean).join(" · "));
