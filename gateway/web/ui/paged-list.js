/** A live list that grows a page at a time. */
/** @import { View } from "../protocol.js" */
import { h, reconcile } from "../core/dom.js";
import { t } from "../core/language.js";
import { Pages } from "../core/pages.js";
import { button } from "./controls.js";
import { shown } from "./states.js";

/**
 * A change reads every page on show again. If the row with the focus goes, the next one takes it.
 * @template T
 * @param {AbortSignal} life
 * @param {object} how
 * @param {HTMLElement} how.list
 * @param {(cursor: string | null) => Promise<{items: T[], cursor: string | null}>} how.page
 * @param {View[]} how.views
 * @param {(item: T) => string | number} how.keyOf
 * @param {(item: T) => HTMLElement} how.row
 * @param {HTMLElement} how.none
 * @param {(items: T[]) => T[]} [how.adjust] Has the last word on what is shown.
 */
export function pagedList(life, { list, page, views, keyOf, row, none, adjust = (all) => all }) {
  const resource = new Pages(life, page, views);

  /** @param {number} index */
  const focusRow = (index) => {
    const target = /** @type {HTMLElement} */ (list.children[index] ?? list.lastChild ?? none);
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
  const more = button(t("Show more", "显示更多"), async () => {
    const known = list.children.length;
    await resource.extend();
    focusRow(known);
  });
  const whole = h("div", { class: "stack" }, list, none, more);

  const render = () => {
    const { items = [], more: goesOn = false } = resource.now.data ?? {};
    const focused = [...list.children].findIndex((each) => each.contains(document.activeElement));
    reconcile(list, adjust(items), keyOf, row);
    list.hidden = !list.firstChild;
    none.hidden = !list.hidden;
    more.hidden = !goesOn;
    if (focused >= 0 && !list.contains(document.activeElement)) focusRow(focused);
    return whole;
  };
  return { element: shown(life, resource, render), render };
}
