/** @import { View } from "../protocol.js" */
import { on, whenOnline } from "./rpc.js";
import { Value } from "./value.js";

/**
 * @template T
 * @typedef {{data?: T, error?: Error}} Reading
 */

/**
 * Something read from the host. It is read again after a reconnection and when the host says that
 * one of `views` has changed. Its last good data stays while it reloads, or fails to.
 * @template T
 * @extends {Value<Reading<T>>}
 */
export class Resource extends Value {
  #load;
  #life;
  #stale = false;
  /** @type {Promise<void> | null} */
  #loading = null;

  /**
   * @param {AbortSignal} life
   * @param {() => Promise<T>} load
   * @param {View[]} [views]
   */
  constructor(life, load, views = []) {
    super({});
    this.#load = load;
    this.#life = life;
    on(life, "views.changed", (changed) => {
      if (changed.views.some((view) => views.includes(view))) this.reload();
    });
    whenOnline(life, () => this.reload());
  }

  /** Resolves once the data is no older than this call. Reads never overlap. */
  reload() {
    this.#stale = true;
    this.#loading ??= this.#catchUp();
    return this.#loading;
  }

  async #catchUp() {
    do {
      this.#stale = false;
      const next = await this.#load().then(
        (data) => ({ data }),
        (error) => ({ data: this.now.data, error }),
      );
      if (JSON.stringify(next) !== JSON.stringify(this.now)) this.set(next);
    } while (this.#stale && !this.#life.aborted);
    this.#loading = null;
  }
}

/**
 * The first pages of a paged method. A reload reads them all again, so there is no gap or repeat.
 * @template {{cursor?: string | null}} P
 * @extends {Resource<P[]>}
 */
export class Pages extends Resource {
  #wanted;

  /** @param {AbortSignal} life @param {(cursor: string | null) => Promise<P>} page @param {View[]} views */
  constructor(life, page, views) {
    const wanted = { pages: 1 };
    super(life, () => allPages(page, wanted.pages), views);
    this.#wanted = wanted;
  }

  get more() {
    return !!this.now.data?.at(-1)?.cursor;
  }

  extend() {
    this.#wanted.pages++;
    return this.reload();
  }
}

/**
 * Follows the cursors of a paged method to the end, or for `most` pages.
 * @template {{cursor?: string | null}} P
 * @param {(cursor: string | null) => Promise<P>} page
 */
export async function allPages(page, most = Infinity) {
  const pages = [await page(null)];
  for (let last = pages[0]; last.cursor && pages.length < most; pages.push(last)) {
    last = await page(last.cursor);
  }
  return pages;
}
