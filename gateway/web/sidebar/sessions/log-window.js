/** @import { Logged } from "../../protocol.js" */
import { call, on, whenOnline } from "../../core/rpc.js";
import { Value } from "../../core/value.js";

const PAGE = 60;
const MOST_HELD = 4 * PAGE;

/** @typedef {{events?: Logged[], newest: number, error?: Error}} Held */

/**
 * A run of one Session's events, with no gap and of bounded length. It follows the log's end for
 * as long as that pushes nothing away from a reader.
 * @extends {Value<Held>}
 */
export class LogWindow extends Value {
  #id;
  #isAtEnd;
  /** Reads take turns, so that each starts from what the last one left. */
  #turn = Promise.resolve();

  /** @param {AbortSignal} life @param {string} session_id @param {() => boolean} isAtEnd */
  constructor(life, session_id, isAtEnd) {
    super({ newest: 0 });
    this.#id = session_id;
    this.#isAtEnd = isAtEnd;
    on(life, "session.grew", (grew) => grew.session_id === session_id && this.#grown(grew.seq));
    whenOnline(life, () => this.connect());
    life.addEventListener("abort", () =>
      call("session.unsubscribe", { session_id }).catch(() => {}),
    );
  }

  connect() {
    return call("session.subscribe", { session_id: this.#id }).then(
      ({ seq }) => this.#grown(seq),
      (error) => this.set({ ...this.now, error }),
    );
  }

  earlier() {
    return this.#change(async (held) => {
      const found = await this.#read({ before_seq: held[0].seq });
      return [...found, ...held].slice(0, MOST_HELD);
    });
  }

  later() {
    return this.#change((held) => this.#extended(held));
  }

  latest() {
    return this.#change(() => this.#read({}));
  }

  /** @param {number} newest */
  #grown(newest) {
    return this.#change(async (held) => {
      const following = lastOf(held) >= this.now.newest;
      const hasRoom = held.length + newest - lastOf(held) <= MOST_HELD;
      if (!held.length) return this.#read({});
      if (!following || !(hasRoom || this.#isAtEnd())) return held;
      if (newest - lastOf(held) > MOST_HELD) return this.#read({});
      let events = held;
      while (lastOf(events) < newest) {
        const longer = await this.#extended(events);
        if (lastOf(longer) === lastOf(events)) break;
        events = longer;
      }
      return events;
    }, newest);
  }

  /** @param {Logged[]} held */
  async #extended(held) {
    return [...held, ...(await this.#read({ after_seq: lastOf(held) }))].slice(-MOST_HELD);
  }

  /** @param {{before_seq?: number, after_seq?: number}} place */
  async #read(place) {
    return (await call("session.log", { session_id: this.#id, limit: PAGE, ...place })).events;
  }

  /** @param {(held: Logged[]) => Promise<Logged[]>} next @param {number} [told] Where the log ends. */
  #change(next, told = 0) {
    this.#turn = this.#turn.then(() =>
      next(this.now.events ?? []).then(
        (events) => this.set({ events, newest: Math.max(this.now.newest, told, lastOf(events)) }),
        (error) => this.set({ ...this.now, error }),
      ),
    );
    return this.#turn;
  }
}

/** @param {Logged[]} events */
export const lastOf = (events) => events.at(-1)?.seq ?? 0;
