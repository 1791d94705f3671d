/** A live list that grows a page at a time. */
/** @import { View } from "../protocol.js" */
import { Pages } from "../core/pages.js";
import { changingRows } from "./rows.js";
import { shown } from "./states.js";

/**
 * A change reads every page on show again.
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
  const draw = changingRows({ list, keyOf, row, none, extend: () => resource.extend() });
  const render = () => draw(adjust(resource.now.data?.items ?? []), resource.now.data?.more);
  return { element: shown(life, resource, render), render };
}
