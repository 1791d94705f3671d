/** Building the page. Strings always become text, so no data can turn into markup. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */

/** What `assign` gave each element, for `patch` to hand on. @type {WeakMap<Node, [string, EventListener][]>} */
export const listeners = new WeakMap();
/** What each element that is `kept` was made from. @type {WeakMap<Node, unknown[]>} */
export const identities = new WeakMap();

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
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
      listeners.set(element, [...(listeners.get(element) ?? []), [name.slice(2), value]]);
    } else if (isFlag) element.toggleAttribute(name, value);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
}

/** Replaces the children of `parent`. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodesOf(children));
}

/** @param {Child[]} children */
export function nodesOf(children) {
  const present = children.flat(2).filter((child) => child || child === 0);
  return present.map((child) => (child instanceof Node ? child : new Text(`${child}`)));
}

/**
 * Marks a part that has a life of its own, such as a form. `patch` leaves it alone, with its first
 * listeners, while `identity` stays the same, and otherwise replaces it whole.
 * @template {Element} E @param {E} element @param {unknown[]} identity
 */
export function kept(element, ...identity) {
  identities.set(element, identity);
  return element;
}

/**
 * Defines a custom element, and returns the function that makes one. `mount` runs when it joins the
 * page, and its `life` is aborted when it leaves, which ends whatever it was following. It is
 * `kept` while its props are the same.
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
  return (props) =>
    kept(new Component(props), ...(props?.constructor === Object ? Object.values(props) : [props]));
}
