/** @import { Methods } from "../../protocol.js" */

/** @typedef {NonNullable<Methods["browser.input"][0]["events"]>[number]} Gesture */
/** @typedef {(...events: Gesture[]) => void} Send */
/** @typedef {(events: Gesture[], tabId: number | null) => Promise<unknown>} Deliver */

const MAX_BATCH = 200;

/** The Human's input on its way to the host: in order, one call at a time, and never twice. */
export class InputQueue {
  /** @type {{tabId: number | null, events: Gesture[]}[]} */
  #batches = [];
  /** @type {Promise<void> | null} */
  sending = null;
  #deliver;
  #failed;

  /** @param {Deliver} deliver @param {(error: unknown) => void} failed */
  constructor(deliver, failed) {
    this.#deliver = deliver;
    this.#failed = failed;
  }

  /** On a slow line, moves and scrolls that wait are merged. @param {number | null} tabId @param {Gesture} event */
  send(tabId, event) {
    const batch = this.#batches.at(-1);
    if (batch?.tabId !== tabId || batch.events.length >= MAX_BATCH) {
      this.#batches.push({ tabId, events: [event] });
    } else {
      const merged = merge(batch.events[batch.events.length - 1], event);
      if (merged) batch.events.pop();
      batch.events.push(merged ?? event);
    }
    this.sending ??= this.#drain();
  }

  async #drain() {
    for (let batch = this.#batches.shift(); batch; batch = this.#batches.shift()) {
      const { tabId: tab_id, events } = batch;
      try {
        await this.#deliver(events, tab_id);
      } catch (error) {
        // The rest was meant for a page that may not be there, and may be a password.
        this.#batches = this.#batches.filter((each) => each.tabId !== tab_id);
        this.#failed(error);
      }
    }
    this.sending = null;
  }
}

/** @param {Gesture} last @param {Gesture} next @returns {Gesture | null} */
function merge(last, next) {
  if (last.type === "wheel" && next.type === "wheel") {
    return { ...next, dx: (last.dx ?? 0) + (next.dx ?? 0), dy: (last.dy ?? 0) + (next.dy ?? 0) };
  }
  const isMove = (/** @type {Gesture} */ each) => each.type === "mouse" && each.action === "move";
  return (isMove(last) && isMove(next)) || (last.type === "size" && next.type === "size")
    ? next
    : null;
}
