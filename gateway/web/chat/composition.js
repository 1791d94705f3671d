/** What is being written in a Channel. It outlives the page, and tabs agree on it. */
/** @import { Attachment, Member, Quote } from "../protocol.js" */
/** @import { Links } from "./unsent.js" */
import { keptDraft } from "../core/drafts.js";
import { Value } from "../core/value.js";
import { strayMentions, tokenize } from "./tokens.js";

/** @typedef {{kind: "bot" | "all" | "group", id: string, label: string}} Picked */
/** @typedef {{messageId: string, quote: Quote}} Reply */
/** @typedef {{text: string, picks: Picked[], files: Attachment[], reply?: Reply}} Composition */
/** @typedef {{key: string, file: File, sent: Value<number>, stop?: () => void, problem?: string}} Upload */

/** @type {Composition} */
export const BLANK = { text: "", picks: [], files: [] };

const CODE = /```[\s\S]*?(```|$)|`[^`\n]*`/g;

/** @type {Map<string, ComposerState>} */
const states = new Map();

/** Uploads go on while another Channel is open, so this lasts as long as the page. */
export class ComposerState {
  uploads = new Value(/** @type {Upload[]} */ ([]));

  /** @param {string} channelId */
  static of(channelId) {
    const composing = states.get(channelId) ?? new ComposerState(channelId);
    states.set(channelId, composing);
    return composing;
  }

  /** @param {string} channelId */
  constructor(channelId) {
    this.written = keptDraft(`draft:${channelId}`, BLANK);
  }

  /** @param {Partial<Composition>} changes */
  change(changes) {
    this.written.set({ ...this.written.now, ...changes });
  }

  /** Takes back a message that was not sent, ahead of what was written since. @param {Composition} old */
  restore(old) {
    const { text, picks, files, reply } = this.written.now;
    this.written.set({
      text: [old.text, text].filter(Boolean).join("\n"),
      picks: [...old.picks, ...picks],
      files: [...old.files, ...files],
      reply: old.reply ?? reply,
    });
  }
}

/**
 * A pick counts while its label is in the text. So does a member's name that was typed out, or the
 * bot would stay silent at what looks just like a mention. Nothing in code counts.
 * @param {Composition} written
 * @param {Member[]} members
 */
function pieces({ text, picks }, members) {
  /** @type {Picked[]} */
  const typed = members.flatMap(({ kind, id, name }) =>
    kind === "bot" ? [{ kind, id, label: `@${name}` }] : [],
  );
  return tokenize(text.replace(CODE, " "), [...picks, ...typed]);
}

/** Each `@name` that is no member's. @param {Composition} written @param {Member[]} members */
export const strangersIn = (written, members) => [
  ...new Set(
    pieces(written, members).flatMap((it) => (typeof it === "string" ? strayMentions(it) : [])),
  ),
];

/** @param {Composition} written @param {Member[]} members @returns {Links} */
export function linksOf(written, members) {
  const found = pieces(written, members);
  /** @param {Picked["kind"]} kind */
  const ids = (kind) => [
    ...new Set(found.flatMap((it) => (typeof it !== "string" && it.kind === kind ? [it.id] : []))),
  ];
  return {
    mention_bot_ids: ids("bot"),
    mention_all_bots: ids("all").length > 0,
    reference_channel_ids: ids("group"),
  };
}
