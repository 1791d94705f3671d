/** Moves the read position to what the Human has had before their eyes, and no further. */
/** @import { Feed } from "./feed.js" */
import { call } from "../core/rpc.js";

const GATHER_MS = 250;

export class Reading {
  /** The revision that the divider stands above, or 0. It stays while the Human reads on. */
  firstUnread = 0;
  #feed;
  #view;
  #seen = 0;
  #timer = 0;

  /** @param {Feed} feed @param {HTMLElement} view */
  constructor(feed, view) {
    this.#feed = feed;
    this.#view = view;
  }

  /** Whether the timeline can be seen: not in a tab behind, nor under a panel. */
  get watched() {
    return !document.hidden && !this.#view.closest("[inert]");
  }

  /** Puts the divider above what is unread now, unless it already marks unseen messages. */
  divide() {
    const upTo = Math.max(this.#seen, this.#feed.read.now);
    if (upTo < this.#feed.now.head && this.firstUnread <= upTo) this.firstUnread = upTo + 1;
  }

  /** How many messages come after all that was seen. */
  get unseen() {
    return this.#feed.now.head - Math.max(this.#seen, this.#feed.read.now);
  }

  /** @param {number} revision */
  saw(revision) {
    if (!this.watched) return;
    this.#seen = Math.max(this.#seen, revision);
    if (this.#seen <= this.#feed.read.now) return;
    this.#timer ||= setTimeout(() => {
      this.#timer = 0;
      const read = { channel_id: this.#feed.channelId, revision: this.#seen };
      // After a reconnection the timeline reports what it shows again.
      call("channel.mark_read", read).catch(() => {});
    }, GATHER_MS);
  }
}
