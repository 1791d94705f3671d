/** The parts that the sidebar's tabs are made of. */
/** @import { Child } from "../core/dom.js" */

import { h } from "../core/dom.js";

/**
 * With `href`, the whole row is that link.
 * @param {{lead?: Child, title: Child, tags?: Child, lines?: Child[], actions?: Child, href?: string}} parts
 */
export function entry({ lead, title, tags, lines = [], actions, href }) {
  const name = h(href ? "a" : "span", { class: "title clip", href, dir: "auto" }, title);
  const details = lines
    .filter(Boolean)
    .map((line) => h("div", { class: "line muted small" }, line));
  const middle = h("div", { class: "grow" }, h("div", { class: "row" }, name, tags), details);
  return h("li", { class: "entry" }, lead, middle, actions);
}

/** @param {string} heading @param {Child} action @param {Child[]} children */
export function part(heading, action, ...children) {
  const head = h("div", { class: "row part-head" }, h("h3", { class: "grow" }, heading), action);
  return h("section", { class: "part" }, head, ...children);
}
