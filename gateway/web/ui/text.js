/** The small pieces of text that rows are made of. */
/** @import { Child } from "../core/dom.js" */
import { h } from "../core/dom.js";

/** @typedef {[text: string, tone?: "good" | "warn" | "bad" | "accent"]} Tag */
/** @typedef {string | false | 0 | null | undefined} Part */

/** @param {Tag[0]} text @param {Tag[1]} [tone] */
export const tag = (text, tone) => h("span", { class: tone ? `tag ${tone}` : "tag" }, text);

/** Whichever parts there are, in one line. @param {Part[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** A quiet line. @param {Child[]} children */
export const note = (...children) => h("p", { class: "muted small prose" }, ...children);

/** @param {Part[]} parts */
export const facts = (...parts) => note(dotted(...parts));

/** The words of a row, which take the room that its buttons leave. @param {Child} title @param {Child[]} lines */
export const titled = (title, ...lines) =>
  h("div", { class: "grow" }, h("h3", { dir: "auto" }, title), ...lines);
