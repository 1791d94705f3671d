/** Every view has a URL, such as `#/channel/ID?message=ID`, so that reload and Back work. */
import { Value } from "./value.js";

/** @typedef {{path: string[], query: URLSearchParams}} Route */
/** @typedef {Record<string, string | null | undefined>} Query */

/** @returns {Route} */
function current() {
  const url = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
  return { path: url.pathname.split("/").filter(Boolean).map(decoded), query: url.searchParams };
}

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export const route = new Value(current());
addEventListener("hashchange", () => route.set(current()));

/** @param {string[]} path @param {Query} [query] */
export function href(path, query = {}) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  const search = `${new URLSearchParams(given)}`;
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/** The present view with some of its query changed; null takes a key out. @param {Query} changes */
export function hrefWith(changes) {
  return href(route.now.path, { ...Object.fromEntries(route.now.query), ...changes });
}

/** @param {string} target From `href`. @param {{replace?: boolean}} [options] */
export function go(target, { replace = false } = {}) {
  if (replace) location.replace(target);
  else location.hash = target;
}
