/**
 * Keeps the link to the host, and the one share. Only the popup begins a share: the host can end
 * one, but never begin or widen it. Of a share, only that of the whole profile is stored.
 */
/** @import { Link } from "./link.js" */
/** @import { Gateway, Json, Scripts } from "./rules.js" */
/** @import { Choice } from "./share.js" */
import { forgetPass, keepPass, passSigner, signerOf } from "../web/core/sign-in.js";
import { openLink } from "./link.js";
import { isShareable, need } from "./rules.js";
import { mainFrame, Share } from "./share.js";

const CODE = /^(https?:\/\/[^/#\s]+)\/?#(\w+)\.(\w+)$/;
const storage = chrome.storage.local;

/** @type {{pairing?: {origin: string, id: string}, profile?: Choice}} */
let stored = {};
/** @type {Scripts} */
let scripts;
/** @type {Link | null} */
let link = null;
/** Known once the host has welcomed this browser. @type {Gateway | null} */
let gateway = null;
/** @type {Share | null} */
let share = null;
/** @type {{botId: string, name: string}[]} */
let bots = [];
/** Why there is no link, and why the last share ended. */
let [trouble, ended] = ["", ""];

/** @type {Promise<unknown>} */
let turns = (async () => {
  scripts = await (await fetch("/scripts.json")).json();
  stored = await storage.get(["pairing", "profile"]);
})();

/** What changes the state happens one at a time. @param {() => unknown} step */
function inTurn(step) {
  const done = turns.then(step).finally(announce);
  turns = done.catch(() => {});
  return done;
}

function announce() {
  const mode = (share?.choice ?? stored.profile)?.mode;
  chrome.action.setBadgeText({ text: mode ? "ON" : "" });
  chrome.runtime.sendMessage({ changed: true }).catch(() => {}); // The popup may be closed.
}

/** @param {typeof stored} now */
async function store(now) {
  stored = now;
  await storage.set({ pairing: now.pairing ?? null, profile: now.profile ?? null });
}

/** @param {{origin: string, id: string}} pairing @param {import("../web/core/sign-in.js").Sign} sign */
async function connect(pairing, sign) {
  const lost = () => inTurn(() => link === opened && disconnect());
  const opened = await openLink(pairing, sign, (message) => answer(opened, message), lost);
  if (opened.key) {
    await keepPass(opened.key);
    await store({ pairing });
  }
  [link, trouble] = [opened, ""];
  link.send({ method: "Link.hello", params: { version: scripts.version } });
}

async function reconnect() {
  const sign = !link && stored.pairing && (await passSigner());
  if (!sign || !stored.pairing) return;
  await connect(stored.pairing, sign).catch((error) => {
    trouble = error.message;
  });
}

async function disconnect() {
  link?.close();
  if (share && !stored.profile) ended = "disconnected";
  const closing = share?.close();
  [link, gateway, share, bots] = [null, null, null, []];
  trouble ||= "unreachable";
  await closing;
}

async function forget() {
  await disconnect();
  await Promise.all([store({}), forgetPass()]);
  [trouble, ended] = ["", ""];
}

/** @param {Choice} choice */
function offer(choice, resumed = false) {
  const on = link;
  need(on && gateway, "unreachable");
  const offered = new Share(choice, {
    gateway,
    scripts,
    emit: (sessionId, method, params) => on.send({ sessionId, method, params }),
    // The share must not wait for its own end.
    end: (why) => {
      if (share === offered) end(why);
    },
  });
  [share, ended] = [offered, ""];
  const { botId, mode } = choice;
  on.send({ method: "Share.offered", params: { sessionId: offered.id, botId, mode, resumed } });
}

/** It takes effect at once, and not in its turn. @param {string} why */
function end(why) {
  const closing = share?.close();
  [share, ended] = [null, why];
  link?.send({ method: "Share.ended", params: { why } });
  const storing = store({ pairing: stored.pairing });
  return inTurn(() => Promise.all([closing, storing]));
}

/** What the host may say about the link itself. @type {Record<string, (params: Json) => unknown>} */
const NEWS = {
  "Link.welcome": ({ names, port }) => {
    need(stored.pairing && !gateway);
    gateway = { origin: stored.pairing.origin, names, port };
    if (stored.profile) offer(stored.profile, true);
    else link?.send({ method: "Share.ended", params: { why: "returned" } });
  },
  "Link.bots": (params) => {
    bots = params.bots;
  },
  "Link.outdated": () => {
    trouble = "outdated";
  },
  "Link.unpair": forget,
};

/** @param {Link} on @param {Json} message */
async function answer(on, { id, sessionId = "", method, params }) {
  try {
    let result = {};
    if (!sessionId) {
      need(Object.hasOwn(NEWS, method));
      await inTurn(() => on === link && NEWS[method](params));
    } else {
      need(share && sessionId.split("/")[0] === share.id, "Sharing has ended");
      if (method === "Share.end") await end(params.why);
      else result = await share.command(sessionId, method, params);
    }
    on.send({ id, sessionId, result });
  } catch (error) {
    on.send({ id, sessionId, error: { message: /** @type {Error} */ (error).message } });
  }
}

/** What the popup may ask. @type {Record<string, (request: Json) => unknown>} */
const REQUESTS = {
  state: () => {},
  retry: () => inTurn(reconnect),
  pair: ({ code }) =>
    inTurn(async () => {
      const [, address, id, secret] = code.trim().match(CODE) ?? [];
      need(secret && URL.canParse(address) && !stored.pairing, "no-code");
      await connect({ origin: new URL(address).origin, id }, await signerOf(secret));
    }),
  unpair: () =>
    inTurn(() => {
      link?.send({ method: "Link.unpair" });
      link = null; // The host closes it, once it has stored that.
      return forget();
    }),
  share: ({ botId, mode, tabId, url }) =>
    inTurn(async () => {
      need(gateway && !share, "unreachable");
      if (mode === "profile") {
        await store({ ...stored, profile: { botId, mode } });
        return offer({ botId, mode });
      }
      const frame = await mainFrame(tabId);
      need(frame && frame.url === url && isShareable(url, gateway), "changed");
      offer({ botId, mode, tabId, url, documentId: frame.documentId });
    }),
  end: () => end("returned"),
};

const state = () => ({
  origin: stored.pairing?.origin,
  shared: share?.choice ?? stored.profile,
  gateway,
  bots,
  trouble,
  ended,
});
/** @typedef {ReturnType<typeof state>} State */

chrome.runtime.onMessage.addListener(
  (/** @type {Json} */ request, /** @type {Json} */ from, /** @type {Function} */ reply) => {
    if (from.origin !== location.origin) return false;
    const loaded = scripts ? Promise.resolve() : turns;
    loaded
      .then(() => REQUESTS[request.name](request))
      .then(
        () => reply({ state: state() }),
        (error) => reply({ state: state(), error: error.message }),
      );
    return true;
  },
);

/** @param {number} tabId */
const look = (tabId) => share?.look(tabId);
chrome.tabs.onUpdated.addListener(look);
chrome.tabs.onRemoved.addListener(look);
chrome.tabs.onReplaced.addListener((/** @type {number[]} */ ...both) => both.forEach(look));
chrome.webNavigation.onCreatedNavigationTarget.addListener((/** @type {Json} */ made) =>
  share?.opened(made.tabId, made.sourceTabId),
);
chrome.debugger.onEvent.addListener((/** @type {[any, string, Json]} */ ...event) =>
  share?.heard(...event),
);
chrome.debugger.onDetach.addListener((/** @type {Json} */ from, /** @type {string} */ reason) =>
  share?.detached(from.tabId, reason),
);

const wake = () => inTurn(reconnect);
chrome.alarms.onAlarm.addListener(wake);
chrome.runtime.onStartup.addListener(wake);
chrome.alarms.create("reconnect", { periodInMinutes: 0.5 });
wake();
