/** Where the sidebar is. All of that is in the URL's query. */
/** @import { Child } from "../core/dom.js" */
/** @import { Query } from "../core/route.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href, route } from "../core/route.js";
import { iconLink, tabs } from "../ui/controls.js";

/** @param {string} key */
export const asked = (key) => route.now.query.get(key);

/** A place in the present tab and for the present bot, unless `query` names others. @param {Query} [query] */
export function at(query = {}) {
  const kept = { message: asked("message"), side: asked("side"), bot: asked("bot") };
  return href(route.now.path, { ...kept, ...query });
}

/** Runs `action` now and at each move within this sidebar. @param {AbortSignal} life @param {() => void} action */
export function whileHere(life, action) {
  const home = route.now.path.join("/");
  route.watch(life, ({ path, query }) => path.join("/") === home && query.has("side") && action());
}

/**
 * Builds its content anew when one of `keys` changes, and keeps the focus from being lost with the old.
 * @param {AbortSignal} life @param {string[]} keys @param {() => Child} build
 */
export function routed(life, keys, build) {
  const frame = h("div", { class: "routed stack", tabindex: -1 });
  let built = "";
  whileHere(life, () => {
    const wanted = JSON.stringify(keys.map(asked));
    if (wanted === built) return;
    built = wanted;
    const hadFocus = frame.contains(document.activeElement);
    frame.closest(".side-body")?.scrollTo(0, 0);
    fill(frame, build());
    if (hadFocus) frame.focus({ preventScroll: true });
  });
  return frame;
}

/**
 * Tabs that choose the value of `key`. The first is the default.
 * @param {AbortSignal} life @param {string} label @param {string} key @param {Record<string, string>} names
 */
export function queryTabs(life, label, key, names) {
  const values = Object.keys(names);
  const bar = tabs(
    label,
    values.map((value) => ["", names[value], false]),
  );
  whileHere(life, () => {
    for (const [index, link] of bar.querySelectorAll("a").entries()) {
      link.href = at({ [key]: values[index] });
      link.ariaCurrent = values[index] === chosen(key, names) ? "page" : null;
    }
  });
  return bar;
}

/** @template {string} K @param {string} key @param {Record<K, unknown>} among @returns {K} */
export function chosen(key, among) {
  const value = asked(key) ?? "";
  return /** @type {K} */ (Object.hasOwn(among, value) ? value : Object.keys(among)[0]);
}

/** The head of something that was opened from a list. @param {Query} back @param {Child} title @param {Child[]} actions */
export function detailHead(back, title, ...actions) {
  return h(
    "div",
    { class: "detail-head row" },
    iconLink("back", t("Back", "返回"), at(back)),
    h("h3", { class: "grow clip", dir: "auto" }, title),
    ...actions,
  );
}
