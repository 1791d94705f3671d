/** A search box over a paged list. What is searched for is in the URL, as `q`. */
import { fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { go, hrefWith, route } from "../../core/route.js";
import { liveList } from "../../ui/live-list.js";
import { empty } from "../../ui/states.js";

const PAUSE_MS = 150;

/**
 * @template {{cursor: string | null}} P
 * @template T
 * @param {AbortSignal} life
 * @param {object} how
 * @param {string} how.label
 * @param {(search: string, cursor: string | null) => Promise<P>} how.page
 * @param {Parameters<typeof liveList<P[], T>>[2]} how.list
 */
export function searchable(life, { label, page, list }) {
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
    const until = AbortSignal.any([life, earlier.signal]);
    const pages = new Pages(until, (cursor) => page(search, cursor), ["library"]);
    const none = search ? empty(t("Nothing matches that.", "没有找到相符的内容。")) : list.none;
    fill(results, liveList(until, pages, { ...list, none }));
  });
  return h("div", { class: "stack" }, box, results);
}
