/**
 * What is shared, shown to the host as a browser that has only those tabs.
 *
 * Its DevTools sessions are named `SHARE`, `SHARE/TAB` and `SHARE/TAB/FRAME`, so a command that was
 * meant for an earlier share reaches nothing.
 */
/** @import { Gateway, Json, Mode, Scripts } from "./rules.js" */
import { EVENTS, isShareable, need, vetted } from "./rules.js";

/** @typedef {{botId: string, mode: Mode, tabId?: number, url?: string, documentId?: string}} Choice */
/** @typedef {{targetId: string, pages: Set<string>, frames: Set<string>, attached?: Promise<void>}} Tab */
/** @typedef {(sessionId: string, method: string, params: Json) => void} Emit */

const BLANK = "about:blank";

/** @param {number} tabId @returns {Promise<Json | null>} */
export const mainFrame = (tabId) =>
  chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(() => null);

/**
 * A tab in the background may not be drawn, and so give no picture. It is then shown for a moment.
 * @param {number} tabId @param {Promise<Json>} picture
 */
async function drawn(tabId, picture) {
  /** @param {number} ms @returns {Promise<Json | undefined>} */
  const within = (ms) => Promise.race([picture, new Promise((late) => setTimeout(late, ms))]);
  let taken = await within(1000);
  if (!taken) {
    const { windowId } = await chrome.tabs.get(tabId);
    const [before] = await chrome.tabs.query({ active: true, windowId });
    await chrome.tabs.update(tabId, { active: true });
    taken = await within(8000).finally(() => chrome.tabs.update(before.id, { active: true }));
  }
  need(taken, "The Human's browser draws no picture of this tab, maybe as its window is hidden");
  return taken;
}

export class Share {
  id = crypto.randomUUID();
  started = false;
  /** @type {Map<number, Tab>} */
  #tabs = new Map();
  /** The tabs that the bot opened, and their pop-ups. @type {Set<number>} */
  #own = new Set();
  /** @type {Map<number, number>} */
  #openers = new Map();
  /** @type {Promise<unknown>} */
  #turns = Promise.resolve();
  #over = false;
  #host;

  /**
   * @param {Choice} choice
   * @param {{gateway: Gateway, scripts: Scripts, emit: Emit, end: (why: string) => void}} host
   */
  constructor(choice, host) {
    this.choice = choice;
    this.#host = host;
  }

  /** Every tab stays open. */
  close() {
    this.#over = true;
    return this.#inTurn(() => Promise.all([...this.#tabs.keys()].map((each) => this.#drop(each))));
  }

  /** @param {string} sessionId @param {string} method @param {Json} given @returns {Promise<Json>} */
  async command(sessionId, method, given) {
    const [, number, frame] = sessionId.split("/");
    if (!number) return this.#inTurn(() => this.#onWhole(method, given));
    const [tabId, { mode }] = [Number(number), this.choice];
    // Commands go out in their order, but none waits for another's answer.
    const { answer, cut } = await this.#inTurn(async () => {
      const tab = this.#tabs.get(tabId);
      need(tab && (!frame || tab.frames.has(frame)));
      const scope = { ...this.#host, mode, own: this.#own.has(tabId), pages: tab.pages };
      const { params, cut } = vetted(method, given, scope);
      await this.#attach(tabId, tab);
      need(await this.#stillShared(tabId));
      const answer = chrome.debugger.sendCommand({ tabId, sessionId: frame }, method, params);
      return { answer, cut };
    });
    const whole = await (method === "Page.captureScreenshot" ? drawn(tabId, answer) : answer);
    need(await this.#stillShared(tabId));
    return cut(whole);
  }

  /** A tab was opened, changed or closed. @param {number} tabId */
  look(tabId) {
    if (this.started) this.#inTurn(() => this.#look(tabId)).catch(() => {});
  }

  /** @param {number} tabId @param {number} opener */
  opened(tabId, opener) {
    this.#openers.set(tabId, opener);
    if (this.#own.has(opener)) this.#own.add(tabId);
  }

  /** The browser has taken its debugger away. @param {number} tabId @param {string} reason */
  async detached(tabId, reason) {
    if (!this.#tabs.has(tabId)) return;
    if (reason === "canceled_by_user") return this.#host.end("returned");
    if (this.choice.mode === "profile") {
      await this.#drop(tabId);
      return this.look(tabId);
    }
    const open = await chrome.tabs.get(tabId).catch(() => null);
    this.#host.end(open ? "navigated" : "closed");
  }

  /** @param {{tabId: number, sessionId?: string}} source @param {string} method @param {Json} params */
  heard({ tabId, sessionId: frame }, method, params) {
    const tab = this.#tabs.get(tabId);
    if (!tab || this.#over) return;
    const { emit, end } = this.#host;
    const from = this.#session(tabId, frame);
    if (method === "Page.frameNavigated" && params.frame.id === tab.targetId) {
      if (this.choice.mode !== "profile") return end("navigated");
      tab.pages.clear();
    }
    if (method === "Target.attachedToTarget") {
      const { type, targetId } = params.targetInfo;
      tab.frames.add(params.sessionId);
      const sessionId = this.#session(tabId, params.sessionId);
      emit(from, method, { sessionId, targetInfo: { type, targetId } });
    } else if (method === "Target.detachedFromTarget") {
      tab.frames.delete(params.sessionId);
      const sessionId = this.#session(tabId, params.sessionId);
      emit(from, method, { sessionId, targetId: params.targetId });
    } else if (Object.hasOwn(EVENTS, method)) {
      emit(from, method, EVENTS[method](params));
      // A page that comes back from the cache is whole, and no event says so.
      if (params.type === "BackForwardCacheRestore") emit(from, "Page.domContentEventFired", {});
    }
  }

  /** @param {string} method @param {Json} params @returns {Promise<Json>} */
  async #onWhole(method, params) {
    need(!this.#over);
    const { mode, tabId: chosen } = this.choice;
    if (method === "Share.start") {
      this.started = true;
      const all = chosen ? [{ id: chosen }] : await chrome.tabs.query({});
      // The one that was used last is told last, and is then the bot's current tab.
      all.sort((/** @type {Json} */ a, /** @type {Json} */ b) => a.lastAccessed - b.lastAccessed);
      const targets = await chrome.debugger.getTargets();
      for (const { id } of all) await this.#look(id, targets);
      if (chosen) await this.#attach(chosen, this.#tabs.get(chosen));
      return {};
    }
    need(mode === "profile" && this.started);
    if (method === "Target.createTarget") {
      const { id } = await chrome.tabs.create({ url: BLANK, active: false });
      this.#own.add(id);
      await this.#look(id);
      return { targetId: this.#tabs.get(id)?.targetId };
    }
    const [tabId] = [...this.#tabs].find(([, tab]) => tab.targetId === params.targetId) ?? [];
    need(tabId);
    if (method === "Share.addresses") {
      const frames = (await chrome.webNavigation.getAllFrames({ tabId })) ?? [];
      const urls = frames.map((/** @type {Json} */ each) => new URL(each.url || BLANK).origin);
      return { origins: urls.filter((/** @type {string} */ each) => each.startsWith("http")) };
    }
    need(method === "Target.closeTarget" && this.#own.has(tabId));
    await chrome.tabs.remove(tabId);
    return {};
  }

  /** @param {number} tabId @param {Json[]} [targets] */
  async #look(tabId, targets) {
    const { mode, tabId: chosen } = this.choice;
    if (this.#over || (mode !== "profile" && tabId !== chosen)) return;
    const about = await chrome.tabs.get(tabId).catch(() => null);
    if (!about && chosen) return this.#host.end("closed");
    const isAwaited = this.#openers.has(tabId) && (about?.url || BLANK) === BLANK;
    if (!about || isAwaited || !(await this.#stillShared(tabId))) return this.#drop(tabId);
    const { url, title } = about;
    let tab = this.#tabs.get(tabId);
    if (!tab) {
      const all = targets ?? (await chrome.debugger.getTargets());
      const target = all.find((/** @type {Json} */ each) => each.tabId === tabId);
      if (!target) return;
      tab = { targetId: target.id, pages: new Set(), frames: new Set() };
      this.#tabs.set(tabId, tab);
      const openerId = this.#tabs.get(this.#openers.get(tabId) ?? -1)?.targetId;
      this.#host.emit(this.id, "Target.attachedToTarget", {
        sessionId: this.#session(tabId),
        targetInfo: { targetId: tab.targetId, openerId, own: this.#own.has(tabId) },
      });
    }
    if (!isShareable(url, this.#host.gateway)) return;
    const targetInfo = { targetId: tab.targetId, url, title };
    this.#host.emit(this.id, "Target.targetInfoChanged", { targetInfo });
  }

  /** By the page that the tab has now, whatever events are still to come. @param {number} tabId */
  async #stillShared(tabId) {
    const { mode, url, documentId } = this.choice;
    const frame = await mainFrame(tabId);
    if (this.#over) return false;
    if (mode === "profile") {
      const now = frame?.url || BLANK;
      return now === BLANK ? this.#own.has(tabId) : isShareable(now, this.#host.gateway);
    }
    const isSame = frame?.documentId === documentId && frame?.url === url;
    if (!isSame) this.#host.end(frame ? "navigated" : "closed");
    return isSame;
  }

  /** Not before it is needed, since the debugger is not free. @param {number} tabId @param {Tab} [tab] */
  #attach(tabId, tab) {
    need(tab);
    tab.attached ??= chrome.debugger.attach({ tabId }, "1.3").catch((/** @type {Error} */ why) => {
      tab.attached = undefined;
      throw why;
    });
    return tab.attached;
  }

  /** @param {number} tabId */
  async #drop(tabId) {
    const tab = this.#tabs.get(tabId);
    if (!tab) return;
    this.#tabs.delete(tabId);
    const params = { sessionId: this.#session(tabId), targetId: tab.targetId };
    this.#host.emit(this.id, "Target.detachedFromTarget", params);
    if (tab.attached) await chrome.debugger.detach({ tabId }).catch(() => {});
  }

  /** @param {number} tabId @param {string} [frame] */
  #session(tabId, frame) {
    return [this.id, tabId, frame].filter(Boolean).join("/");
  }

  /** @template T @param {() => Promise<T>} step */
  #inTurn(step) {
    const done = this.#turns.then(step);
    this.#turns = done.catch(() => {});
    return done;
  }
}
