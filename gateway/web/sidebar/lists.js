/** The sidebar's lists: live, paged, and made of rows that look alike. */
/** @import { Child } from "../core/dom.js" */
/** @import { Value } from "../core/value.js" */
/** @import { Resource } from "../core/resource.js" */
/** @import { Choice } from "../ui/overlays.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Pages } from "../core/pages.js";
import { iconButton } from "../ui/controls.js";
import { openForm, openMenu } from "../ui/overlays.js";
import { changingRows } from "../ui/rows.js";
import { shown } from "../ui/states.js";

/**
 * A row is built again only when what `rows` gives for it changes.
 * @template D, R
 * @param {AbortSignal} life
 * @param {Resource<D>} resource
 * @param {object} how
 * @param {string} how.label
 * @param {(data: D) => R[]} how.rows
 * @param {(row: R) => string | number} how.keyOf
 * @param {(row: R) => Element} how.build
 * @param {Child} [how.none] Shown in place of no rows.
 * @param {Value<any>[]} [how.follows] Whatever else `rows` reads.
 */
export function liveList(life, resource, { label, rows, keyOf, build, none, follows = [] }) {
  const list = h("ul", { class: "entries", "aria-label": label });
  const pages = resource instanceof Pages ? resource : undefined;
  const show = changingRows({ list, keyOf, row: build, none, extend: () => pages?.extend() });
  /** @param {D} data */
  const draw = (data) => show(rows(data), pages?.now.data?.more);
  for (const source of follows)
    source.watch(life, () => resource.now.data && draw(resource.now.data));
  return shown(life, resource, draw);
}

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

/** @param {string} text @param {string} [tone] */
export const tag = (text, tone = "") => h("span", { class: `tag ${tone}` }, text);

/** @param {(string | false | 0 | null | undefined)[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {string} heading @param {Child} action @param {Child[]} children */
export function part(heading, action, ...children) {
  const head = h("div", { class: "row part-head" }, h("h3", { class: "grow" }, heading), action);
  return h("section", { class: "part" }, head, ...children);
}

/** @param {string} text */
export const note = (text) => h("p", { class: "muted small prose" }, text);

/** @param {string} name @param {(Choice | false | null | undefined)[]} choices */
export function menuFor(name, choices) {
  const label = t(`Options for ${name}`, `${name} 的选项`);
  return iconButton("more", label, (event) => openMenu(event, choices), {
    "aria-haspopup": "menu",
  });
}

/** Asks before something that is hard to undo. @param {string} title @param {string} effect @param {string} submit @param {() => unknown} action */
export function confirm(title, effect, submit, action) {
  openForm({ title, submit, action, danger: true }, h("p", { class: "prose" }, effect));
}
