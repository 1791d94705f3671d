/** @import { View } from "../protocol.js" */
import { Resource } from "./resource.js";

/**
 * @template T
 * @typedef {{items: T[], more: boolean}} Read
 */

/**
 * The first pages of a paged method. A reload reads them all again, so there is no gap or repeat.
 * @template T
 * @extends {Resource<Read<T>>}
 */
export class Pages extends Resource {
  #wanted;

  /**
   * @param {AbortSignal} life
   * @param {(cursor: string | null) => Promise<{items: T[], cursor?: string | null}>} page
   * @param {View[]} views
   */
  constructor(life, page, views) {
    const wanted = { pages: 1 };
    const load = async () => {
      const read = [await page(null)];
      for (let last = read[0]; last.cursor && read.length < wanted.pages; read.push(last)) {
        last = await page(last.cursor);
      }
      return { items: read.flatMap((each) => each.items), more: !!read.at(-1)?.cursor };
    };
    super(life, load, views);
    this.#wanted = wanted;
  }

  extend() {
    this.#wanted.pages++;
    return this.reload();
  }
}
