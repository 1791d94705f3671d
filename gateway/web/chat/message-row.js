/** What someone said: a message, one that is still on its way, or a bot's draft. */
/** @import { Child } from "../core/dom.js" */
/** @import { Author, External, Quote } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
/** @import { DraftRow, MessageRow, SendRow } from "./rows.js" */
import { relayedTag, viaMark } from "../audiences/wording.js";
import { assign, h } from "../core/dom.js";
import { timeOfDay, unmarked } from "../core/format.js";
import { t } from "../core/language.js";
import { avatar } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { growingText } from "../ui/growing-text.js";
import { icon } from "../ui/icon.js";
import { attachments } from "./attachments.js";
import { textWithChips } from "./chips.js";
import { offerActions } from "./message-actions.js";
import { copiedQuote, externalFooter, externalHeader } from "./provider-message.js";
import { receiptLine } from "./receipts.js";
import { HUMAN } from "./rows.js";

/** @param {Author} author @param {string} name */
export function authorPicture(author, name, size = 36) {
  if (author.kind === "bot") return avatar({ botId: author.id, size, live: false });
  return h("span", { class: "tile initial", "aria-hidden": true }, [...name][0]);
}

/** @param {number} at */
export function stamp(at) {
  return h("time", { datetime: new Date(at * 1000).toISOString() }, timeOfDay(at));
}

/**
 * @param {{author: Author, at?: number, name: string, headed: boolean, external?: External | null}} by
 * @param {Child[]} content
 */
function said({ author, at, name, headed, external }, ...content) {
  const time = at !== undefined && stamp(at);
  return h(
    "article",
    { class: headed ? "said headed" : "said", tabindex: -1 },
    headed ? authorPicture(author, name) : time,
    h(
      "div",
      { class: "content" },
      headed &&
        h(
          "header",
          {},
          h("strong", { class: "clip", dir: "auto" }, name),
          external && externalHeader(external, author),
          time,
        ),
      ...content,
    ),
  );
}

/** @param {Quote} quote */
export const quoteText = ({ author, excerpt }) =>
  unmarked(author.kind === "system" ? withoutCommands(excerpt) : excerpt);

/** @param {Chat} chat @param {string} messageId @param {Quote} quote @param {string} [name] */
function quoteOf(chat, messageId, quote, name) {
  const parts = [
    icon("reply"),
    h("strong", { class: "clip" }, name),
    quote.from_outside && relayedTag(),
    h("span", { class: "clip" }, quoteText(quote) || t("No text", "没有文字")),
  ];
  const title = t("Go to the original", "跳到原消息");
  return button(parts, () => chat.jump(messageId), { class: "quote", title });
}

/** @param {Chat} chat @param {MessageRow} row */
export function messageRow(chat, row) {
  const { message, chips, quoted, latest } = row;
  const { author, external, message_id, quote, reply_to, via } = message;
  const element = said(
    { ...row, author, external, at: message.sent_at },
    via && chat.detail.now.channel.kind !== "external" && viaMark(via),
    quote && reply_to ? quoteOf(chat, reply_to, quote, quoted) : external && copiedQuote(external),
    textWithChips(message.text, chips),
    attachments(message.attachments ?? [], { channel_id: chat.feed.channelId, message_id }),
    external && externalFooter(external, { channel_id: chat.feed.channelId, message_id }),
    author.kind === "human" && receiptLine({ chat, messageId: message_id, latest }),
  );
  element.classList.toggle("to-you", !!message.mention_human_ids?.length);
  return offerActions(element, chat, message);
}

/** @param {Chat} chat @param {SendRow} row */
export function sendRow(chat, row) {
  const { id, at, written, problem } = row.send;
  const { unsent } = chat;
  /** @param {() => unknown} action */
  const thenWrite = (action) => () => {
    chat.write();
    return action();
  };
  const edit = () => {
    chat.composing.restore(written);
    unsent.discard(id);
  };
  const state = problem
    ? h(
        "div",
        { class: "not-sent row wrap small" },
        h("span", { role: "alert" }, t("Not sent. ", "未发送。"), problem),
        button(
          t("Retry", "重试"),
          thenWrite(() => unsent.retry(row.send)),
        ),
        button(t("Edit", "编辑"), thenWrite(edit)),
        button(
          t("Discard", "放弃"),
          thenWrite(() => unsent.discard(id)),
        ),
      )
    : h("p", { class: "sending" }, t("Sending…", "发送中…"));
  return said(
    { ...row, author: HUMAN, at },
    written.reply && quoteOf(chat, written.reply.messageId, written.reply.quote, row.quoted),
    textWithChips(written.text, row.chips),
    attachments(written.files),
    state,
  );
}

/** @param {DraftRow} row */
export function draftRow(row) {
  const author = /** @type {Author} */ ({ kind: "bot", id: row.draft.botId });
  const element = said({ ...row, author }, growingText(row.draft));
  assign(element, { "aria-busy": true });
  return element;
}
