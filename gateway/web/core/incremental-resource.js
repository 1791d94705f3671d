/** @import { View } from "../protocol.js" */
import { Resource } from "./resource.js";
import { on } from "./rpc.js";

const MOST_NAMED = 100;

/**
 * A long list. When the host names the items that have changed, it fetches those, not all.
 * @template T
 * @extends {Resource<T>}
 */
export class IncrementalResource extends Resource {
  /** Null when all of it is stale. @type {Set<string> | null} */
  #stale = null;

  /**
   * @param {AbortSignal} life It must be made before the first connection.
   * @param {View} view
   * @param {"channel_ids" | "bot_ids"} named Where `views.changed` has the ids.
   * @param {() => Promise<T>} all
   * @param {(known: T, ids: string[]) => Promise<T>} some
   */
  constructor(life, view, named, all, some) {
    super(life, () => {
      const { data: known, error } = this.now;
      const ids = this.#stale && [...this.#stale];
      this.#stale = new Set();
      return known && !error && ids && ids.length <= MOST_NAMED ? some(known, ids) : all();
    });
    on(life, "views.changed", (changed) => {
      if (!changed.views.includes(view)) return;
      if (!changed[named]) this.#stale = null;
      for (const id of changed[named] ?? []) this.#stale?.add(id);
      super.reload();
    });
  }

  reload() {
    this.#stale = null;
    return super.reload();
  }
}
