/** @import { Entry, Roster } from "../protocol.js" */
import { Resource } from "./resource.js";
import { call, on } from "./rpc.js";

const MOST_NAMED = 100;

/**
 * The roster. After a message or a read, it fetches the entries that the host names, not all.
 * @extends {Resource<Roster>}
 */
export class LiveRoster extends Resource {
  /** Null when all of it is stale. @type {Set<string> | null} */
  #stale = null;

  /** @param {AbortSignal} life It must be made before the first connection. */
  constructor(life) {
    super(life, () => this.#read());
    on(life, "views.changed", ({ views, channel_ids }) => {
      if (!views.includes("roster")) return;
      if (!channel_ids) this.#stale = null;
      for (const id of channel_ids ?? []) this.#stale?.add(id);
      super.reload();
    });
  }

  reload() {
    this.#stale = null;
    return super.reload();
  }

  async #read() {
    const { data: known, error } = this.now;
    const channel_ids = this.#stale && [...this.#stale];
    this.#stale = new Set();
    if (!known || error || !channel_ids || channel_ids.length > MOST_NAMED) {
      return call("roster.get", {});
    }
    const fresh = (await call("roster.get", { channel_ids })).entries;
    const kept = known.entries.filter((entry) => !channel_ids.includes(entry.channel_id));
    return inOrder({ ...known, entries: [...fresh, ...kept] });
  }
}

/** The order that `Roster` is documented to have. @param {Roster} roster @returns {Roster} */
function inOrder({ sections, entries }) {
  const ranks = new Map(sections.map((section, rank) => [section.section_id, rank]));
  /** @param {Entry} entry */
  const group = (entry) => (entry.pinned ? -1 : (ranks.get(entry.section_id ?? "") ?? ranks.size));
  /** @param {Entry} entry */
  const place = (entry) => entry.position ?? Number.MAX_SAFE_INTEGER;
  /** @param {Entry} entry */
  const time = (entry) => entry.latest?.sent_at ?? 0;
  entries.sort((a, b) => group(a) - group(b) || place(a) - place(b) || time(b) - time(a));
  return { sections, entries };
}
