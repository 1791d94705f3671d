/** Building the page. Strings always become text, so no data can turn into markup. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */

/**
 * `on…` props are listeners, and the rest are attributes: `true` sets one, and `false` or null
 * leaves it out. `aria-…` props keep their `true` and `false`.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, any>} [props]
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  assign(element, props);
  fill(element, ...children);
  return element;
}

/** @param {string} tag @param {Record<string, any>} [props] @param {Child[]} children */
export function svg(tag, props = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  assign(element, props);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Record<string, any>} props */
export function assign(element, props) {
  for (const [name, value] of Object.entries(props)) {
    const isFlag = !name.startsWith("aria-") && typeof value === "boolean";
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isFlag) element.toggleAttribute(name, value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
}

/** Replaces the children of `parent`. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  const present = children.flat(2).filter((child) => child || child === 0);
  parent.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
}

/** @type {WeakMap<Element, {key: string, made: string}>} */
const origins = new WeakMap();

/**
 * Makes the children of `parent` show `items`. An item that has not changed keeps its element, and
 * so its focus, selection and scroll position.
 * @template T
 * @param {Element} parent
 * @param {readonly T[]} items
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => Element} build
 */
export function reconcile(parent, items, keyOf, build) {
  const old = new Map([...parent.children].map((child) => [origins.get(child)?.key, child]));
  /** @type {HTMLElement | null} */
  let refocus = null;
  const wanted = items.map((item) => {
    const origin = { key: `${keyOf(item)}`, made: JSON.stringify(item) };
    const known = old.get(origin.key);
    if (known && origins.get(known)?.made === origin.made) return known;
    const element = build(item);
    origins.set(element, origin);
    if (known?.contains(document.activeElement)) {
      const index = focusable(known).indexOf(/** @type {HTMLElement} */ (document.activeElement));
      refocus = focusable(element)[index] ?? null;
    }
    return element;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
  /** @type {HTMLElement | null} */ (refocus)?.focus({ preventScroll: true });
}

/** @param {Element} root @returns {HTMLElement[]} */
function focusable(root) {
  const selector = "a[href], button, input, select, textarea, summary, [tabindex]";
  const inside = [...root.querySelectorAll(selector)];
  return /** @type {HTMLElement[]} */ (root.matches(selector) ? [root, ...inside] : inside);
}

/**
 * Defines a custom element, and returns the function that makes one. `mount` runs when it joins the
 * page, and its `life` is aborted when it leaves, which ends whatever it was following.
 * @template [P=void]
 * @param {string} tag
 * @param {(self: HTMLElement, life: AbortSignal, props: P) => void} mount
 * @returns {(props: P) => HTMLElement}
 */
export function component(tag, mount) {
  class Component extends HTMLElement {
    /** @type {AbortController | null} */
    #life = null;
    #props;

    /** @param {P} props */
    constructor(props) {
      super();
      this.#props = props;
    }

    connectedCallback() {
      if (this.#life || !this.isConnected) return;
      this.#life = new AbortController();
      mount(this, this.#life.signal, this.#props);
    }

    disconnectedCallback() {
      // An element that is only being moved is back by then.
      queueMicrotask(() => {
        if (this.isConnected) return;
        this.#life?.abort();
        this.#life = null;
      });
    }
  }
  customElements.define(tag, Component);
  return (props) => new Component(props);
}
