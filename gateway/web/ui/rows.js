/** A list whose rows change under the reader. */
/** @import { Child } from "../core/dom.js" */
import { h, reconcile } from "../core/dom.js";
import { t } from "../core/language.js";
import { button } from "./controls.js";

/**
 * Gives the function that draws it. If the row with the focus goes, the next one takes it.
 * @template T
 * @param {object} how
 * @param {HTMLElement} how.list
 * @param {(item: T) => string | number} how.keyOf
 * @param {(item: T) => Element} how.row Called again only when its item has changed.
 * @param {Child} [how.none] Shown in place of no rows.
 * @param {() => unknown} [how.extend] Fetches and draws another page.
 * @returns {(items: T[], goesOn?: boolean) => HTMLElement}
 */
export function changingRows({ list, keyOf, row, none, extend }) {
  const nothing = h("div", {}, none);

  /** @param {number} index */
  const focusRow = (index) => {
    const target = /** @type {HTMLElement} */ (list.children[index] ?? list.lastChild ?? whole);
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
  const more = button(t("Show more", "显示更多"), async () => {
    const known = list.children.length;
    await extend?.();
    focusRow(known);
  });
  /** @type {HTMLElement} */
  const whole = h("div", { class: "stack" }, list, nothing, more);

  return (items, goesOn = false) => {
    const focused = [...list.children].findIndex((each) => each.contains(document.activeElement));
    reconcile(list, items, keyOf, row);
    list.hidden = !items.length;
    nothing.hidden = !list.hidden || !none;
    more.hidden = !goesOn;
    if (focused >= 0 && !list.contains(document.activeElement)) focusRow(focused);
    return whole;
  };
}
