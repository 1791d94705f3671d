/** @import { Value } from "../core/value.js" */
import { h, reconcile } from "../core/dom.js";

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
  const nothing = h("p", { class: "muted small" }, none);
  source.watch(life, (now) => {
    reconcile(list, items(now), keyOf, row);
    list.hidden = !list.firstChild;
    nothing.hidden = !list.hidden;
  });
  return h("div", {}, list, nothing);
}
