/** How far each bot has come with the Human's messages. */
/** @import { ReceiptState } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
/** @import { Feed } from "./feed.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, link, on, onDemand } from "../core/rpc.js";
import { Value } from "../core/value.js";
import { button } from "../ui/controls.js";
import { listed, nameOf } from "./names.js";

/** @typedef {Record<string, Record<string, ReceiptState>>} States By message, then by bot. */

/** The most pressing first. @type {Record<ReceiptState, (who: string) => string>} */
const WORDING = {
  "needs-repair": (who) => t(`${who}: interrupted, needs you`, `${who} 被中断，需要你处理`),
  retryable: (who) => t(`${who} could not finish`, `${who} 未能完成`),
  working: (who) => t(`${who}: on it`, `${who} 正在处理`),
  deferred: (who) => t(`${who} put it off`, `${who} 稍后处理`),
  handled: (who) => t(`Handled by ${who}`, `${who} 已处理`),
  read: (who) => t(`Read by ${who}`, `${who} 已读`),
  ignored: (who) => t(`Skipped by ${who}`, `${who} 已跳过`),
  delivered: (who) => t(`Delivered to ${who}`, `已送达 ${who}`),
};
const UNFINISHED = ["needs-repair", "retryable", "deferred"];

/** Holds the states of the Human's messages in the feed, and no others. @param {AbortSignal} life @param {Feed} feed */
export function followReceipts(life, feed) {
  const states = new Value(/** @type {States} */ ({}));
  const channel_id = feed.channelId;
  const asked = new Set();
  const own = () =>
    feed.now.messages.flatMap((each) => (each.author.kind === "human" ? [each.message_id] : []));

  /** What a notification told is newer than an answer under way. @type {Map<string, States[string]>} */
  const told = new Map();
  /** @type {Map<string, States[string]>} */
  const fetched = new Map();
  const publish = () => {
    const merged = [...asked].map((id) => [id, { ...fetched.get(id), ...told.get(id) }]);
    states.set(Object.fromEntries(merged));
  };

  on(life, "channel.receipts_changed", (changed) => {
    if (changed.channel_id !== channel_id) return;
    for (const [id, state] of Object.entries(changed.states)) {
      if (asked.has(id)) told.set(id, { ...told.get(id), [changed.bot_id]: state });
    }
    publish();
  });
  link.watch(life, () => {
    for (const stale of [asked, told]) stale.clear();
  });
  feed.watch(life, async () => {
    const wanted = new Set(own());
    for (const kept of [asked, told, fetched]) {
      for (const id of kept.keys()) if (!wanted.has(id)) kept.delete(id);
    }
    const message_ids = [...wanted].filter((id) => !asked.has(id));
    if (!message_ids.length) return;
    for (const id of message_ids) asked.add(id);
    const answer = await call("channel.receipts", { channel_id, message_ids }).catch(() => null);
    for (const each of answer?.receipts ?? []) fetched.set(each.message_id, each.bots);
    if (answer) publish();
    else for (const id of message_ids) asked.delete(id);
  });
  return states;
}

/**
 * Shown under the Human's latest message, and under any that a bot has left unfinished.
 * @type {(props: {chat: Chat, messageId: string, latest: boolean}) => HTMLElement}
 */
export const receiptLine = component("receipt-line", (self, life, { chat, messageId, latest }) => {
  const said = h("span", { class: "clip" });
  const why = () => askWhy(chat.feed.channelId, messageId);
  self.classList.toggle("latest", latest);
  chat.receipts.watch(life, (states) => {
    const bots = Object.entries(states[messageId] ?? {});
    const parts = Object.entries(WORDING).flatMap(([state, word]) => {
      const names = bots
        .filter((bot) => bot[1] === state)
        .map(([id]) => nameOf({ kind: "bot", id }, chat.detail.now.members))
        .sort();
      return names.length && (latest || UNFINISHED.includes(state)) ? [word(listed(names))] : [];
    });
    said.textContent = parts.join(" · ");
    if (!parts.length) fill(self);
    else if (!said.isConnected) fill(self, said, button(t("Why?", "为什么？"), why));
  });
});

/** @param {string} channelId @param {string} messageId */
export const askWhy = async (channelId, messageId) =>
  (await onDemand(() => import("./why.js"))).openWhy(channelId, messageId);
