/** The connection to the host, which proves itself first. `gateway/http/extension.py` answers it. */
/** @import { Sign } from "../web/core/sign-in.js" */
/** @import { Json } from "./rules.js" */
import { answerChallenge, newNonce } from "../web/core/sign-in.js";

const PATIENCE_MS = 15_000;
const PING_MS = 20_000; // The browser ends a worker that has been silent for 30 seconds.
const PIECES = /.{1,200000}/gsu; // Each fits a frame.

/** @typedef {{send: (message: Json) => void, close: () => void, key?: string}} Link */

/**
 * Fails with `unreachable` or `unproven`. Until the host's proof holds, nothing secret is sent and
 * nothing that is heard counts. `key` is given once, for a pairing code.
 * @param {{origin: string, id: string}} pairing @param {Sign} sign
 * @param {(message: Json) => void} hear @param {() => void} lost
 * @returns {Promise<Link>}
 */
export function openLink({ origin, id }, sign, hear, lost) {
  const nonce = newNonce();
  const target = `/extension?${new URLSearchParams({ id, nonce, name: browserName() })}`;
  const socket = new WebSocket(origin.replace("http", "ws") + target);
  /** @param {Json} message */
  const send = (message) => {
    for (const piece of `${JSON.stringify(message)}\0`.match(PIECES) ?? []) socket.send(piece);
  };
  return new Promise((resolve, reject) => {
    /** @param {string} why */
    const fail = (why) => {
      reject(new Error(why));
      socket.onmessage = null;
      socket.close();
    };
    const patience = setTimeout(fail, PATIENCE_MS, "unreachable");
    socket.onclose = () => fail("unreachable");
    /** @returns {Promise<Json>} */
    const next = () =>
      new Promise((got) => {
        socket.onmessage = ({ data }) => got(data);
      }).then(JSON.parse);
    const prove = async () => {
      const proved = await answerChallenge(sign, nonce, await next(), "GET", target);
      if (!proved) return fail("unproven");
      socket.send(proved.ticket);
      const { greeting, key } = await next();
      if (greeting !== proved.greeting) return fail("unproven");
      clearTimeout(patience);
      const pings = setInterval(send, PING_MS, { method: "Link.ping" });
      socket.onmessage = ({ data }) => {
        for (const each of data.split("\0").filter(Boolean)) hear(JSON.parse(each));
      };
      socket.onclose = () => {
        clearInterval(pings);
        lost();
      };
      resolve({ send, close: () => socket.close(), key });
    };
    prove().catch(() => fail("unproven"));
  });
}

function browserName() {
  const { brands = [], platform = "" } = /** @type {any} */ (navigator).userAgentData ?? {};
  const names = brands.map((/** @type {Json} */ each) => each.brand);
  const name = names.find((/** @type {string} */ each) => !/^(Not|Chromium)/.test(each));
  return [name ?? "Chromium", platform].filter(Boolean).join(", ");
}
