/** A program and its arguments as one line. Quotes group words; nothing else of a shell applies. */
import { t } from "../core/language.js";
import { Refusal } from "../core/rpc.js";

const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;

/** @param {string} line */
export function wordsOf(line) {
  if (line.replace(WORD, "").trim()) {
    throw new Refusal(
      "mistyped",
      t("A quote in the command is not closed.", "命令里有引号没有闭合。"),
    );
  }
  return (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** @param {string[]} words */
export const commandLine = (words) =>
  words
    .map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`))
    .join(" ");
