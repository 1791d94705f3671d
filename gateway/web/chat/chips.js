/** A message's text, with its mentions and references as chips. Only ids make one, never text. */
/** @import { Links } from "./unsent.js" */
/** @import { Member } from "../protocol.js" */
import { h, kept } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { markdown } from "../ui/markdown.js";
import { entryOf, nameOf } from "./names.js";
import { tokenize } from "./tokens.js";

/** @typedef {{label: string, to?: string, you?: boolean}} Chip */

export const ALL_BOTS = t("@all bots", "@所有 Bot");

/** @param {Links & {mention_human_ids?: string[]}} links @param {Member[]} members @returns {Chip[]} */
export function chipsOf(links, members) {
  return [
    ...(links.mention_all_bots ? [{ label: ALL_BOTS }] : []),
    ...(links.mention_bot_ids ?? []).map((id) => ({
      label: `@${nameOf({ kind: "bot", id }, members)}`,
      to: href(["bot", id]),
    })),
    ...(links.mention_human_ids ?? []).map((id) => ({
      label: `@${nameOf({ kind: "human", id }, members)}`,
      you: true,
    })),
    ...(links.reference_channel_ids ?? []).flatMap((id) => {
      const entry = entryOf(id);
      return entry ? [{ label: `#${entry.name}`, to: href(["channel", id]) }] : [];
    }),
  ];
}

/** A chip whose name is not in the text stands before it. @param {string} text @param {Chip[]} chips */
export function textWithChips(text, chips) {
  if (!chips.length) return markdown(text);
  /** @param {HTMLElement} body */
  const decorate = (body) => {
    const unplaced = new Set(chips);
    for (const node of proseIn(body)) {
      const pieces = tokenize(node.data, chips).map((piece) => {
        if (typeof piece === "string") return piece;
        unplaced.delete(piece);
        return chip(piece);
      });
      if (pieces.length > 1) node.replaceWith(...pieces);
    }
    const start = body.firstChild instanceof HTMLParagraphElement ? body.firstChild : body;
    start.prepend(...[...unplaced].flatMap((each) => [chip(each), " "]));
  };
  return kept(markdown(text, decorate), text, JSON.stringify(chips));
}

/** @param {Chip} chip */
function chip({ label, to, you }) {
  return h(to ? "a" : "span", { class: you ? "chip you" : "chip", href: to }, label);
}

/** @param {HTMLElement} root */
function proseIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const found = [];
  while (walker.nextNode()) found.push(/** @type {Text} */ (walker.currentNode));
  return found.filter((node) => !node.parentElement?.closest("a, code"));
}
