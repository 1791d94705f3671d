/** The part of a text that a search found, with the words marked. It matches as the host does. */
import { literal } from "../chat/tokens.js";
import { h } from "../core/dom.js";
import { unmarked } from "../core/format.js";

const BEFORE = 80;
const LENGTH = 320;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
const LETTER = `[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]`;
const RUN = new RegExp(`[${UNSPACED}]+|(${LETTER}+)`, "gv");

/** Without case or accents, and as long as before, so that positions carry over. @param {string} text */
function folded(text) {
  return text.replace(/[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\uff10-\uff19]/gu, (letter) => {
    const plain = letter.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    return plain.length === letter.length ? plain : letter;
  });
}

/** @param {string} query Words, "phrases" and prefixes*. */
function patternOf(query) {
  const terms = [...folded(query).matchAll(/"([^"]*)"|(\S+)/g)].flatMap(([, quoted, bare]) => {
    const phrase = quoted ?? bare;
    const runs = [...phrase.matchAll(RUN)].map(([run, spaced], at, all) => {
      const end = at === all.length - 1 && phrase.endsWith("*") ? `${LETTER}*` : `(?!${LETTER})`;
      return spaced ? `(?<!${LETTER})${literal(run)}${end}` : run;
    });
    return runs.length ? [runs.join("[^\\p{L}\\p{N}]*")] : [];
  });
  return terms.length ? new RegExp(terms.join("|"), "gv") : null;
}

/** @param {string} whole @param {string} query */
export function highlighted(whole, query) {
  const text = unmarked(whole);
  const pattern = patternOf(query);
  const found = pattern ? [...folded(text).matchAll(pattern)] : [];
  const start = Math.max(0, Math.min((found[0]?.index ?? 0) - BEFORE, text.length - LENGTH));
  const end = start + LENGTH;
  /** @type {(string | Node)[]} */
  const pieces = [start ? "…" : ""];
  let at = start;
  for (const match of found.filter(({ index }) => index < end)) {
    pieces.push(text.slice(at, match.index).toWellFormed());
    at = match.index + match[0].length;
    pieces.push(h("mark", {}, text.slice(match.index, at)));
  }
  return [...pieces, text.slice(at, end).toWellFormed(), end < text.length ? "…" : ""];
}
