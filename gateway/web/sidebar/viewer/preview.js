import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call, link, on } from "../../core/rpc.js";
import { Value } from "../../core/value.js";

/** @typedef {"browser" | "computer"} Device */
/** @typedef {{tabId: number | null, width: number, height: number, bitmap: ImageBitmap}} Picture */

/** The live picture of a bot's tab or desktop. It is asked for only while a canvas is in sight. */
export class Preview {
  /** The tab to stay on, or null to follow the one that was used last. */
  pinned = new Value(/** @type {number | null} */ (null));
  picture = new Value(/** @type {Picture | null} */ (null));
  /** @type {Set<HTMLCanvasElement>} */
  #inSight = new Set();
  #asked = "";
  #botId;
  #life;
  device;

  /** @param {AbortSignal} life @param {Device} device @param {string} botId */
  constructor(life, device, botId) {
    this.device = device;
    this.#botId = botId;
    this.#life = life;
    const ask = () => this.#ask();
    let newest = 0;
    on(life, /** @type {const} */ (`${device}.frame`), async (frame) => {
      const { bot_id, jpeg, width, height } = frame;
      const tabId = "tab_id" in frame ? frame.tab_id : null;
      if (bot_id !== botId) return;
      const mine = ++newest;
      const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
      const bitmap = await createImageBitmap(new Blob([bytes]));
      if (mine === newest) this.#show({ tabId, width, height, bitmap });
      else bitmap.close();
    });
    link.watch(life, ask);
    this.pinned.watch(life, ask);
    document.addEventListener("visibilitychange", ask, { signal: life });
    life.addEventListener("abort", ask);
  }

  get shownTab() {
    return this.picture.now?.tabId ?? null;
  }

  clear() {
    this.#show(null);
  }

  /** @param {AbortSignal} life */
  canvas(life) {
    const isPage = this.device === "browser";
    const label = isPage ? t("The page, live", "实时页面") : t("The desktop, live", "实时桌面");
    const canvas = h("canvas", { role: "img", "aria-label": label });
    this.picture.watch(life, (picture) => {
      const { width, height } = picture?.bitmap ?? { width: 1280, height: 800 };
      Object.assign(canvas, { width, height });
      if (picture) canvas.getContext("2d")?.drawImage(picture.bitmap, 0, 0);
    });
    /** @param {boolean} seen */
    const mark = (seen) => {
      this.#inSight[seen ? "add" : "delete"](canvas);
      this.#ask();
    };
    const observer = new IntersectionObserver((all) => mark(!!all.at(-1)?.isIntersecting));
    observer.observe(canvas);
    life.addEventListener("abort", () => {
      observer.disconnect();
      mark(false);
    });
    return canvas;
  }

  /** @param {Picture | null} picture */
  #show(picture) {
    this.picture.now?.bitmap.close();
    this.picture.set(picture);
  }

  #ask() {
    const seen = this.#inSight.size && !document.hidden && !this.#life.aborted;
    const wanted = seen && link.now === "online" ? `tab ${this.pinned.now}` : "";
    if (wanted === this.#asked) return;
    this.#asked = wanted;
    const watch = { bot_id: this.#botId, tab_id: this.pinned.now ?? undefined };
    // Being offline ends the watch too, and the page has one banner for that.
    const { device } = this;
    (wanted ? call(`${device}.watch`, watch) : call(`${device}.unwatch`, {})).catch(() => {});
  }
}
