/** Lays a conversation out as rows of plain data. A row is rebuilt only when its data changes. */
/** @import { Author, External, HumanItem, Member, Message, SentToBot } from "../protocol.js" */
/** @import { Chip } from "./chips.js" */
/** @import { Draft } from "./feed.js" */
/** @import { Send } from "./unsent.js" */
import { dayName } from "../core/format.js";
import { chipsOf } from "./chips.js";
import { nameOf } from "./names.js";

const GROUPED_SECONDS = 300;

/** @typedef {{name: string, headed: boolean, chips: Chip[], quoted?: string}} Look */
/** @typedef {{kind: "message", message: Message, latest: boolean} & Look} MessageRow */
/** @typedef {{kind: "send", send: Send} & Look} SendRow */
/** @typedef {{kind: "notice", message: Message, open: boolean, last: boolean}} NoticeRow */
/** @typedef {{kind: "draft", draft: Draft, name: string, headed: boolean}} DraftRow */
/** @typedef {{kind: "sent", first: SentToBot, count: number}} SentRow */
/**
 * @typedef {{key: string} & (MessageRow | SendRow | NoticeRow | DraftRow | SentRow | {kind: "unread"}
 *   | {kind: "day", name: string} | {kind: "need", item: HumanItem})} Row
 */

/** @type {Author} */
export const HUMAN = { kind: "human", id: "local" };

/**
 * @param {object} shown
 * @param {Message[]} shown.messages
 * @param {boolean} shown.atEnd
 * @param {number} shown.firstUnread
 * @param {Member[]} shown.members
 * @param {HumanItem[]} shown.needs
 * @param {Draft[]} shown.drafts
 * @param {Send[]} shown.sends
 * @param {SentToBot[]} shown.toBots
 */
export function rowsOf({ messages, atEnd, firstUnread, members, needs, drafts, sends, toBots }) {
  /** @type {Row[]} */
  const rows = [];
  const unplaced = new Set(needs);
  const latest = atEnd && !sends.length && messages.findLast((it) => it.author.kind === "human");
  /** @type {{author: Author, at: number, row: Row} | undefined} */
  let previous;

  /** @param {Author} author */
  const called = (author) =>
    (author.kind === "bridged" &&
      messages.findLast((each) => each.author.id === author.id)?.external?.sender) ||
    nameOf(author, members);
  /** @param {Author} author @param {number} at @param {Author} [quoted] @param {External | null} [external] */
  const look = (author, at, quoted, external) => {
    const continues =
      previous &&
      previous.row === rows.at(-1) &&
      previous.author.kind === author.kind &&
      previous.author.id === author.id &&
      at - previous.at < GROUPED_SECONDS;
    // Where it was said, and whether its sender was trusted, can differ from one to the next.
    const headed = !continues || !!quoted || !!external;
    return {
      name: (author.kind !== "human" && external?.sender) || called(author),
      headed,
      quoted: quoted && called(quoted),
    };
  };
  /** @param {Author} author @param {number} at @param {Row} row */
  const say = (author, at, row) => {
    rows.push(row);
    previous = { author, at, row };
  };
  /** @param {HumanItem} item */
  const need = (item) => {
    unplaced.delete(item);
    rows.push({ kind: "need", key: `need ${item.item_id}`, item });
  };

  let day = "";
  /** @param {number} at @param {string | number} key */
  const enterDay = (at, key) => {
    const itsDay = new Date(at * 1000).toDateString();
    if (itsDay !== day) rows.push({ kind: "day", key: `day ${key}`, name: dayName(at) });
    day = itsDay;
  };
  const waiting = [...toBots];
  /** Those to one bot with nothing between them share a chip. @param {number} before */
  const chips = (before) => {
    while (waiting[0]?.sent_at < before) {
      const first = /** @type {SentToBot} */ (waiting.shift());
      enterDay(first.sent_at, first.message_id);
      const last = rows.at(-1);
      if (last?.kind === "sent" && last.first.channel_id === first.channel_id) last.count++;
      else rows.push({ kind: "sent", key: `sent ${first.message_id}`, first, count: 1 });
    }
  };

  for (const message of messages) {
    const { author, sent_at: at, message_id: id, notice, revision } = message;
    const key = `message ${id}`;
    chips(at);
    enterDay(at, revision);
    if (revision === firstUnread) rows.push({ kind: "unread", key: "unread" });
    const own = needs.filter((item) => item.message_id === id || item.item_id === notice?.item_id);
    if (author.kind === "system") {
      const open = own.some((item) => item.item_id === notice?.item_id);
      rows.push({ kind: "notice", key, message, open, last: atEnd && message === messages.at(-1) });
    } else {
      const seen = {
        ...look(author, at, message.quote?.author, message.external),
        chips: chipsOf(message, members),
      };
      seen.headed ||= !!message.via;
      say(author, at, { kind: "message", key, message, latest: message === latest, ...seen });
      // The bot's own next words must not seem to go on from a stranger's.
      if (message.via) previous = undefined;
    }
    own.forEach(need);
  }
  if (atEnd) chips(Infinity);
  // What belongs to no message on the page still waits for the Human.
  if (atEnd) unplaced.forEach(need);

  const now = Date.now() / 1000;
  for (const draft of atEnd ? drafts : []) {
    /** @type {Author} */
    const author = { kind: "bot", id: draft.botId };
    say(author, now, { kind: "draft", key: draft.draftId, draft, ...look(author, now) });
  }
  for (const send of sends) {
    if (messages.some((message) => message.message_id === send.id)) continue;
    const seen = look(HUMAN, send.at, send.written.reply?.quote.author);
    const chips = chipsOf(send.links, members);
    say(HUMAN, send.at, { kind: "send", key: `send ${send.id}`, send, chips, ...seen });
  }
  return rows;
}
