/**
 * Changing what is on the page in place. A view builds its elements anew, and those on the page are
 * made to look and act like them. So the focus, a selection, a scroll position, an open `details`
 * and a busy button all last through a change of the data.
 *
 * The new elements are thrown away, but their `on…` listeners are used. A listener therefore finds
 * an element from its event, and not in a variable, unless both are inside one that is `kept`.
 */
/** @import { Child } from "./dom.js" */
import { identities, listeners, nodesOf } from "./dom.js";

/** A listener reads these from a variable, so each is either `kept` or replaced. */
const FIELDS = new Set(["INPUT", "SELECT", "TEXTAREA"]);
/** All that scrolls can be reached with Tab. */
const SCROLLERS = "[tabindex='0'], textarea";

/** @type {WeakMap<Element, {key: string, data: string}>} */
const origins = new WeakMap();

/**
 * Makes the children of `parent` show `items`. Only a new or a changed item is built. If the part
 * of a row that has the focus goes, the row takes it.
 * @template T
 * @param {Element} parent
 * @param {readonly T[]} items
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => Element} build
 */
export function reconcile(parent, items, keyOf, build) {
  const old = new Map([...parent.children].map((child) => [origins.get(child)?.key, child]));
  const focused = [...old.values()].find(hasFocus);
  const focusedKey = focused && origins.get(focused)?.key;
  const rows = items.map((item) => {
    const origin = { key: `${keyOf(item)}`, data: JSON.stringify(item) };
    const known = old.get(origin.key);
    if (known && origins.get(known)?.data === origin.data) return known;
    const row = patched(known, build(item));
    origins.set(row, origin);
    return row;
  });
  arrange(parent, rows);
  const heir = focused && rows.find((row) => origins.get(row)?.key === focusedKey);
  if (heir && !hasFocus(heir)) takeFocus(heir);
}

/** Like `fill`, but in place. @param {Element} parent @param {Child[]} children */
export function patch(parent, ...children) {
  const hadFocus = hasFocus(parent);
  patchChildren(parent, nodesOf(children));
  if (hadFocus && !hasFocus(parent)) takeFocus(parent.firstElementChild ?? parent);
}

/** @param {Element} parent @param {Node[]} fresh */
function patchChildren(parent, fresh) {
  const olds = counterparts([...parent.childNodes], fresh);
  arrange(
    parent,
    fresh.map((node) => patched(olds.get(node), node)),
  );
}

/**
 * Makes `nodes` the children of `parent`. Moving an element would take the focus from it, so the
 * others move around that one.
 * @param {Element} parent @param {Node[]} nodes
 */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || (node.parentNode === parent && hasFocus(node))) {
      next = node.nextSibling;
      continue;
    }
    const moves = node.isConnected && node instanceof Element;
    const scrollers = moves ? [...node.querySelectorAll(SCROLLERS)] : [];
    const places = scrollers.map((each) => ({ left: each.scrollLeft, top: each.scrollTop }));
    parent.insertBefore(node, next);
    for (const [index, each] of scrollers.entries()) each.scrollTo(places[index]);
  }
}

/** @param {Node} node */
export const hasFocus = (node) => node.contains(document.activeElement);

/** For an element that need not be a control. @param {Element} element */
export function takeFocus(element) {
  const target = /** @type {HTMLElement} */ (element);
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/**
 * `old` made like `fresh`, or `fresh` itself where that cannot be done.
 * @template {Node} N @param {Node | undefined} old @param {N} fresh @returns {N}
 */
function patched(old, fresh) {
  if (old?.nodeName !== fresh.nodeName) return fresh;
  const same = /** @type {N} */ (old);
  const [was, is] = [identities.get(old), identities.get(fresh)];
  if (was || is) {
    return was?.length === is?.length && was?.every((part, at) => part === is?.[at]) ? same : fresh;
  }
  if (FIELDS.has(fresh.nodeName)) return fresh;
  if (old instanceof Element && fresh instanceof Element) {
    copyProps(old, fresh);
    patchChildren(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  return same;
}

/** What the reader has opened, pressed or focused stays so. @param {Element} old @param {Element} fresh */
function copyProps(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name) || name === "open" || name === "aria-busy") continue;
    if (name === "tabindex" && old === document.activeElement) continue;
    // The page's security policy forbids setting this one as an attribute.
    if (name === "style") /** @type {HTMLElement} */ (old).style.cssText = value ?? "";
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const next = listeners.get(fresh) ?? [];
  for (const [type, listener] of listeners.get(old) ?? []) old.removeEventListener(type, listener);
  for (const [type, listener] of next) old.addEventListener(type, listener);
  listeners.set(old, next);
}

/** @param {Node} node @param {string} name */
const attribute = (node, name) => (node instanceof Element && node.getAttribute(name)) || "";
/** @param {Node} node */
const labelOf = (node) => attribute(node, "aria-label") || node.textContent;

/**
 * What two nodes may have in common, the surest first, so that a button which is still offered is
 * not turned into its neighbour.
 * @type {((node: Node) => string | null)[]}
 */
const LIKENESSES = [
  (node) => labelOf(node) && `${attribute(node, "class")}/${labelOf(node)}`,
  labelOf,
  (node) => `.${attribute(node, "class")}`,
  () => "any",
];

/** The old node for each fresh one that has one, of its kind and `data-key`. @param {Node[]} olds @param {Node[]} fresh */
function counterparts(olds, fresh) {
  /** @type {Map<Node, Node>} */
  const pairs = new Map();
  const free = new Set(olds);
  for (const likeness of LIKENESSES) {
    /** @param {Node} node */
    const mark = (node) => {
      const like = likeness(node);
      return (
        like && [node.nodeName, identities.has(node), attribute(node, "data-key"), like].join()
      );
    };
    const alike = Map.groupBy([...free].reverse(), mark);
    for (const node of fresh) {
      const wanted = !pairs.has(node) && mark(node);
      const old = wanted && alike.get(wanted)?.pop();
      if (!old) continue;
      pairs.set(node, old);
      free.delete(old);
    }
  }
  return pairs;
}
