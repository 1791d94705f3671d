/** What a view shows while it loads, when it fails, and when there is nothing. */
/** @import { Child } from "../core/dom.js" */
/** @import { Resource } from "../core/resource.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { isOffline } from "../core/rpc.js";
import { button } from "./controls.js";
import { explain } from "./errors.js";

/** @param {string} title @param {string} [hint] @param {Child} [action] */
export function empty(title, hint, action) {
  return h(
    "div",
    { class: "empty" },
    h("p", {}, h("strong", {}, title)),
    hint && h("p", { class: "muted" }, hint),
    action,
  );
}

export function loading() {
  const label = h("span", { class: "unseen" }, t("Loading", "加载中"));
  return h("div", { class: "loading", role: "status" }, label, h("i"), h("i"), h("i"));
}

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  return h(
    "div",
    { class: "problem row", role: "alert" },
    h("span", { class: "grow" }, explain(error)),
    button(t("Try again", "重试"), retry),
  );
}

/**
 * Shows a resource. `render` runs each time that its data changes; if it returns the same element
 * again, that element stays in place.
 * @template T
 * @param {AbortSignal} life
 * @param {Resource<T>} resource
 * @param {(data: T) => Child} render
 */
export function shown(life, resource, render) {
  const problem = h("div", { class: "contents" });
  const body = h("div", { class: "contents" }, loading());
  /** @type {T | undefined} */
  let rendered;
  resource.watch(life, ({ data, error }) => {
    const told = error && !isOffline(error);
    fill(problem, told && failure(error, () => resource.reload()));
    if (data === undefined) fill(body, !told && loading());
    if (data === undefined || data === rendered) return;
    rendered = data;
    const content = render(data);
    if (content !== body.firstChild || body.childNodes.length > 1) fill(body, content);
  });
  return h("div", { class: "contents" }, problem, body);
}

/**
 * Like `shown`, for a view that `build` makes anew each time. It changes in place.
 * @template T
 * @param {AbortSignal} life @param {Resource<T>} resource @param {(data: T) => Child} build
 */
export function shownInPlace(life, resource, build) {
  const body = h("div", { class: "contents" });
  return shown(life, resource, (data) => {
    patch(body, build(data));
    return body;
  });
}
