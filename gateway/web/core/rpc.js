/** The one connection to the host. It reconnects by itself; `link` says how it stands. */
/** @import { Methods, Notifications } from "../protocol.js" */
import { SignedOut, ticketFor } from "./host.js";
import { t } from "./language.js";
import { Value } from "./value.js";

const MAX_FRAME_BYTES = 2 * 1024 * 1024;
const PROBE_MS = 20_000;

/** A call that the host turned down, or that could not reach it (code `offline`). */
export class Refusal extends Error {
  /** @param {string} code @param {string} message @param {Record<string, any>} [details] */
  constructor(code, message, details = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** The page has one banner for this, so a view says nothing of it. @param {unknown} error */
export const isOffline = (error) => error instanceof Refusal && error.code === "offline";

/** @param {unknown} error */
export const isGone = (error) => error instanceof Refusal && error.code === "not-found";

/** @typedef {"connecting" | "online" | "offline" | "signed-out"} Link */
export const link = new Value(/** @type {Link} */ ("connecting"));

/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const unanswered = new Map();
const notifications = new EventTarget();
/** @type {WebSocket} */
let socket;
let isProving = false;
let lastId = 0;
let failures = 0;
let retry = 0;
let framesHeard = 0;

/**
 * Nothing is queued while offline and nothing is sent twice: the caller decides about a retry.
 * @template {keyof Methods} M
 * @param {M} method
 * @param {Methods[M][0]} params
 * @param {AbortSignal} [wanted] Once this is aborted, the host gives up a slow call.
 * @returns {Promise<Methods[M][1]>}
 */
export function call(method, params, wanted) {
  return new Promise((resolve, reject) => {
    const frame = JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params }, wellFormed);
    if (link.now !== "online") throw offline();
    if (frame.length > MAX_FRAME_BYTES / 3 && new Blob([frame]).size > MAX_FRAME_BYTES) {
      throw new Refusal("too-large", t("That is too long to send.", "内容太长，无法发送。"));
    }
    unanswered.set(lastId, { resolve, reject });
    socket.send(frame);
    const request_id = lastId;
    const cancel = () =>
      unanswered.has(request_id) && call("rpc.cancel", { request_id }).catch(() => {});
    wanted?.addEventListener("abort", cancel);
  });
}

/**
 * @template {keyof Notifications} N
 * @param {AbortSignal} life
 * @param {N} name
 * @param {(params: Notifications[N]) => void} listener
 */
export function on(life, name, listener) {
  /** @param {any} event */
  const heard = (event) => listener(event.detail);
  notifications.addEventListener(name, heard, { signal: life });
}

/**
 * Runs `action` now if online, and after each reconnection. Subscriptions belong in it.
 * @param {AbortSignal} life
 * @param {() => unknown} action
 */
export function whenOnline(life, action) {
  link.watch(life, (state) => state === "online" && action());
}

export function untilOnline() {
  const waiting = new AbortController();
  return new Promise((resolve) => whenOnline(waiting.signal, () => resolve(waiting.abort())));
}

/**
 * Imports what only a press needs. Not while the host is away: a module that failed stays failed.
 * @template T @param {() => Promise<T>} load
 */
export const onDemand = (load) => (link.now === "online" ? load() : Promise.reject(offline()));

/** While the host is away, a reload would run the page of whoever has its port. */
export const reloadFromHost = () => untilOnline().then(() => location.reload());

/** Nothing is sent, and nothing is believed, until the socket itself has proved to be the host's. */
export async function connect() {
  clearTimeout(retry);
  if (isProving || (socket && socket.readyState <= WebSocket.OPEN)) return;
  isProving = true;
  try {
    const { ticket, greeting } = await ticketFor("GET", "/ws");
    const url = new URL("/ws", location.href.replace(/^http/, "ws"));
    const opened = new WebSocket(url, ["botharness", ticket]);
    const silence = setTimeout(() => lose(opened), PROBE_MS);
    socket = opened;
    opened.onmessage = (first) => {
      clearTimeout(silence);
      if (first.data !== greeting) return lose(opened);
      opened.onmessage = (event) => receive(JSON.parse(event.data));
      failures = 0;
      link.set("online");
    };
    opened.onclose = () => {
      clearTimeout(silence);
      lose(opened);
    };
  } catch (error) {
    if (error instanceof SignedOut) link.set("signed-out");
    else tryLater();
  } finally {
    isProving = false;
  }
}

function tryLater() {
  link.set("offline");
  retry = setTimeout(connect, Math.min(200 * 2 ** failures++, 1000));
}

/** @param {any} frame */
function receive(frame) {
  framesHeard++;
  if (frame.method) {
    notifications.dispatchEvent(new CustomEvent(frame.method, { detail: frame.params }));
    return;
  }
  const caller = unanswered.get(frame.id);
  unanswered.delete(frame.id);
  if (frame.error)
    caller?.reject(new Refusal(frame.error.data.code, frame.error.message, frame.error.data));
  else caller?.resolve(frame.result);
}

/** @param {WebSocket} lost */
function lose(lost) {
  lost.onclose = lost.onmessage = null;
  lost.close();
  tryLater();
  for (const caller of unanswered.values()) caller.reject(offline());
  unanswered.clear();
}

export function offline() {
  return new Refusal("offline", t("The host cannot be reached.", "暂时连不上主机。"));
}

/** Half of a surrogate pair is not JSON that the host accepts. @param {string} _ @param {unknown} value */
function wellFormed(_, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** After a laptop has slept, the socket can be dead without having closed. */
function probe() {
  if (link.now !== "online" || document.hidden) return;
  const [probed, heard] = [socket, framesHeard];
  const isSilent = () => probed === socket && heard === framesHeard;
  const timer = setTimeout(() => isSilent() && lose(probed), PROBE_MS / 2);
  call("host.status", {})
    .catch(() => {})
    .finally(() => clearTimeout(timer));
}

setInterval(probe, PROBE_MS);
document.addEventListener("visibilitychange", probe);
// Until it has reconnected after a restart, a reload would sign this browser out.
for (const name of ["online", "focus"]) addEventListener(name, connect);
