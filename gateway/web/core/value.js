/**
 * One piece of state that views can follow.
 * @template T
 */
export class Value {
  /** @type {Set<(value: T) => void>} */
  #watchers = new Set();
  #value;

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get now() {
    return this.#value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of [...this.#watchers]) watcher(value);
  }

  /**
   * Calls `watcher` at once, and at each change until `life` is aborted.
   * @param {AbortSignal} life
   * @param {(value: T) => void} watcher
   */
  watch(life, watcher) {
    if (life.aborted) return;
    this.#watchers.add(watcher);
    life.addEventListener("abort", () => this.#watchers.delete(watcher));
    watcher(this.#value);
  }
}

/** The life of what lasts as long as the page. */
export const forever = new AbortController().signal;

/**
 * A choice that this browser remembers, and that its tabs agree on.
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @param {Pick<Storage, "getItem" | "setItem" | "removeItem">} storage
 * @param {EventTarget} changes Where its `storage` events are.
 * @returns {Value<T>}
 */
export function preference(key, fallback, storage = localStorage, changes = window) {
  const read = () => JSON.parse(storage.getItem(key) ?? "null") ?? fallback;
  const value = new Value(read());
  value.watch(forever, (now) => {
    const stored = JSON.stringify(now);
    if (stored === JSON.stringify(read())) return;
    try {
      if (stored === JSON.stringify(fallback)) storage.removeItem(key);
      else storage.setItem(key, stored);
    } catch {
      // The storage is full, so the value lasts only as long as the page.
    }
  });
  changes.addEventListener(
    "storage",
    (/** @type {any} */ event) => event.key === key && value.set(read()),
  );
  return value;
}
