/** The wording and addresses that the platforms' screens and cards share. */
/** @import { AccountStatus, Collect, LinkState, Settlement, Sighting } from "../protocol.js" */
/** @import { Tag } from "../ui/text.js" */
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { tag } from "../ui/text.js";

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

/** @type {Record<LinkState, Tag>} */
const LINKS = {
  online: [t("Online", "在线"), "good"],
  connecting: [t("Connecting", "连接中")],
  offline: [t("Offline, trying again", "离线，正在重试"), "warn"],
  paused: [t("Paused", "已暂停")],
  stopped: [t("Stopped, needs you", "已停止，需要你处理"), "bad"],
  unbound: [t("No bot yet", "尚未绑定 Bot"), "warn"],
};

/** @param {AccountStatus} account */
export const linkTag = ({ state }) => tag(...LINKS[state]);

/** @param {AccountStatus} account */
export const waitingSends = ({ waiting_sends: count }) =>
  count > 0 && t(`${count} waiting to be sent`, `${count} 条待发送`);

/** An id is no title. It goes in the line below. */
export const UNNAMED = t("Unnamed conversation", "未命名的对话");

/** @param {Sighting} seen */
export function conversationName({ kind, name, sender_name }) {
  if (kind === "dm") return t(`DM with ${sender_name}`, `与 ${sender_name} 的私聊`);
  return name || UNNAMED;
}
