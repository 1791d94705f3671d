/** Finding `@Ada` and `#launch` in a text. */

/**
 * The longest label wins, and none counts inside a word, such as an e-mail address. Chinese puts no
 * space after a name, so only a Latin letter or a digit carries a word on.
 * @template {{label: string}} T
 * @param {string} text
 * @param {T[]} known
 * @returns {(string | T)[]} The text in pieces, with each label replaced by its owner.
 */
export function tokenize(text, known) {
  const present = known.filter(({ label }) => text.includes(label));
  if (!present.length) return [text];
  present.sort((a, b) => b.label.length - a.label.length);
  const labels = present.map(({ label }) => literal(label)).join("|");
  return text
    .split(new RegExp(`(?<!\\w)(${labels})(?!\\w)`))
    .map((piece, at) => (at % 2 && present.find(({ label }) => label === piece)) || piece);
}

/** As a pattern that matches just this text. @param {string} text */
export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
