/**
 * What the Human has sent and the host has not confirmed. It is stored as it is sent, and each
 * try has the same `message_id`, so neither a reload nor a retry can lose or double it.
 */
/** @import { Message } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
/** @import { Composition } from "./composition.js" */
/** @import { Feed } from "./feed.js" */

import { keptDraft } from "../core/drafts.js";
import { call, link } from "../core/rpc.js";
import { explain } from "../ui/errors.js";

/** @typedef {Pick<Message, "mention_bot_ids" | "mention_all_bots" | "reference_channel_ids">} Links */
/** @typedef {{id: string, at: number, written: Composition, links: Links, problem?: string}} Send */

/** @type {Send[]} */
const NONE = [];
/** @type {Map<string, Value<Send[]>>} */
const byChannel = new Map();

/** `crypto.randomUUID` is missing from a page that is not served securely. */
export function randomId() {
  const digits = [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36));
  return `web_${digits.join("")}`;
}

export class Unsent {
  #feed;

  /** @param {AbortSignal} life @param {Feed} feed */
  constructor(life, feed) {
    const { channelId } = feed;
    this.#feed = feed;
    this.sends = byChannel.get(channelId) ?? keptDraft(`unsent:${channelId}`, NONE);
    byChannel.set(channelId, this.sends);
    // A send whose answer was lost may have arrived all the same.
    feed.watch(life, ({ messages }) => {
      for (const { id } of this.sends.now) {
        if (messages.some((message) => message.message_id === id)) this.discard(id);
      }
    });
    let isFirst = true; // Before the page is online, it cannot read what is stored.
    link.watch(life, (state) => {
      if (state !== "online" || !isFirst) return;
      isFirst = false;
      for (const send of this.sends.now) if (!send.problem) this.retry(send);
    });
  }

  /** @param {Composition} written @param {Links} links */
  send(written, links) {
    const send = { id: randomId(), at: Date.now() / 1000, written, links };
    this.sends.set([...this.sends.now, send]);
    return this.retry(send);
  }

  /** @param {Send} send */
  async retry({ id, written, links }) {
    this.#mark(id, undefined);
    try {
      await call("channel.send", {
        channel_id: this.#feed.channelId,
        message_id: id,
        text: written.text,
        file_ids: written.files.map((file) => file.file_id),
        reply_to: written.reply?.messageId,
        ...links,
      });
      await this.#feed.settled();
      this.discard(id);
    } catch (error) {
      this.#mark(id, explain(error));
    }
  }

  /** @param {string} id */
  discard(id) {
    this.sends.set(this.sends.now.filter((send) => send.id !== id));
  }

  /** @param {string} id @param {string | undefined} problem */
  #mark(id, problem) {
    this.sends.set(this.sends.now.map((send) => (send.id === id ? { ...send, problem } : send)));
  }
}
