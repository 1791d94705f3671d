/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { changingRows } from "../ui/rows.js";

/**
 * A list that follows `source`, with a sentence in its place while it is empty.
 * @template S, T
 * @param {AbortSignal} life
 * @param {Value<S>} source
 * @param {object} how
 * @param {string} how.label
 * @param {string} how.none
 * @param {(now: S) => T[]} how.items
 * @param {(item: T) => string} how.keyOf
 * @param {(item: T) => HTMLElement} how.row
 */
export function liveList(life, source, { label, none, items, keyOf, row }) {
  const list = h("ul", { class: "list", "aria-label": label });
  const draw = changingRows({ list, keyOf, row, none: h("p", { class: "muted small" }, none) });
  source.watch(life, (now) => draw(items(now)));
  return draw(items(source.now));
}
