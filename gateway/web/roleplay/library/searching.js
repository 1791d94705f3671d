/** A search box over a paged list. What is searched for is in the URL, as `q`. */
import { fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { go, hrefWith, route } from "../../core/route.js";
import { pagedList } from "../../ui/paged-list.js";
import { empty } from "../../ui/states.js";

const PAUSE_MS = 150;

/**
 * @template T
 * @param {AbortSignal} life
 * @param {object} how
 * @param {string} how.label
 * @param {() => HTMLElement} how.list
 * @param {(search: string, cursor: string | null) => Promise<{items: T[], cursor: string | null}>} how.page
 * @param {(item: T) => string | number} how.keyOf
 * @param {(item: T) => HTMLElement} how.row
 * @param {HTMLElement} how.none
 */
export function searchable(life, { label, list, page, keyOf, row, none }) {
  const box = h("input", { type: "search", maxlength: 200, "aria-label": label });
  box.placeholder = label;
  const results = h("div");
  let timer = 0;
  box.addEventListener("input", () => {
    clearTimeout(timer);
    const ask = () => life.aborted || go(hrefWith({ q: box.value.trim() }), { replace: true });
    timer = setTimeout(ask, PAUSE_MS);
  });

  /** @type {string | undefined} */
  let showing;
  let earlier = new AbortController();
  route.watch(life, ({ query }) => {
    const search = query.get("q") ?? "";
    if (search === showing) return;
    showing = search;
    if (document.activeElement !== box) box.value = search;
    earlier.abort();
    earlier = new AbortController();
    const { element } = pagedList(AbortSignal.any([life, earlier.signal]), {
      list: list(),
      page: (cursor) => page(search, cursor),
      views: ["library"],
      keyOf,
      row,
      none: search ? empty(t("Nothing matches that.", "没有找到相符的内容。")) : none,
    });
    fill(results, element);
  });
  return h("div", { class: "stack searchable" }, box, results);
}
