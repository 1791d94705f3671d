/** A list that follows its data. Its rows change in place: see `core/patch.js`. */
/** @import { Child } from "../core/dom.js" */
/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { hasFocus, reconcile, takeFocus } from "../core/patch.js";
import { Pages, Resource } from "../core/resource.js";
import { button } from "./controls.js";
import { shown } from "./states.js";
import { note } from "./text.js";

/**
 * If the row with the focus goes, the next one takes it.
 * @template D, R
 * @param {AbortSignal} life
 * @param {Resource<D> | Value<D>} source A `Resource` shows that it loads or has failed, and `Pages`
 *   offer the next page.
 * @param {object} how
 * @param {string} how.label
 * @param {string} [how.look] The list's classes.
 * @param {(data: D) => R[]} how.rows
 * @param {(row: R) => string | number} how.keyOf
 * @param {(row: R) => Element} how.build Called again only when what `rows` gives for it changes.
 * @param {Child} [how.none] Shown in place of no rows.
 * @param {Value<any>[]} [how.follows] Whatever else `rows` reads.
 */
export function liveList(life, source, { label, look, rows, keyOf, build, none, follows = [] }) {
  const pages = source instanceof Pages ? source : undefined;
  const list = h("ul", { class: look, "aria-label": label });
  const nothing = h("div", {}, typeof none === "string" ? note(none) : none);
  /** @param {number} index */
  const focusRow = (index) => takeFocus(list.children[index] ?? list.lastElementChild ?? whole);
  const more = button(t("Show more", "显示更多"), async () => {
    const known = list.children.length;
    await pages?.extend();
    focusRow(known);
  });
  /** @type {HTMLElement} */
  const whole = h("div", { class: "stack" }, list, nothing, more);

  const draw = () => {
    const data = /** @type {D} */ (source instanceof Resource ? source.now.data : source.now);
    if (data === undefined) return whole;
    const focused = [...list.children].findIndex(hasFocus);
    reconcile(list, rows(data), keyOf, build);
    list.hidden = !list.firstChild;
    nothing.hidden = !list.hidden || !none;
    more.hidden = !pages?.more;
    if (focused >= 0 && !hasFocus(list)) focusRow(focused);
    return whole;
  };
  for (const each of follows) each.watch(life, draw);
  if (source instanceof Resource) return shown(life, source, draw);
  source.watch(life, draw);
  return whole;
}

/** The row that a control is in. It lasts as long as its item. @param {Event} event */
export const rowOf = ({ currentTarget }) =>
  /** @type {HTMLElement} */ (/** @type {Element} */ (currentTarget).closest("li"));
