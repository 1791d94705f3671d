/**
 * What the Human has typed and the host does not have. Any page that is served on this port can
 * read and write the browser's storage, so it is sealed there, with a secret that only the host
 * keeps. A page that is not served securely has no `crypto.subtle`, and stores the plain text.
 */
import { hex } from "./sign-in.js";
import { preference } from "./value.js";

const PREFIX = "sealed:";
const NONCE_BYTES = 12;
const encoder = new TextEncoder();

/** @type {(secret: string) => void} */
let reveal;
/** @type {Promise<string>} */
const secret = new Promise((resolve) => {
  reveal = resolve;
});
/** @param {string} text */
const digest = async (text) =>
  crypto.subtle.digest("SHA-256", encoder.encode((await secret) + text));
const key =
  crypto.subtle &&
  digest("").then((raw) =>
    crypto.subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]),
  );

/** @param {string} slot @param {BufferSource} iv */
const cipher = (slot, iv) => ({ name: "AES-GCM", iv, additionalData: encoder.encode(slot) });

/** @param {string} name */
const slotOf = async (name) =>
  PREFIX + (crypto.subtle ? hex(new Uint8Array(await digest(name))) : name);

/** @param {string} slot @param {string} text */
async function seal(slot, text) {
  if (!crypto.subtle) return text;
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const sealed = await crypto.subtle.encrypt(cipher(slot, iv), await key, encoder.encode(text));
  let binary = "";
  for (const byte of [...iv, ...new Uint8Array(sealed)]) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** Fails for what was not sealed for this slot. @param {string} slot @param {string} stored */
async function unseal(slot, stored) {
  if (!crypto.subtle) return stored;
  const bytes = Uint8Array.from(atob(stored), (each) => each.charCodeAt(0));
  const [iv, sealed] = [bytes.slice(0, NONCE_BYTES), bytes.slice(NONCE_BYTES)];
  return new TextDecoder().decode(await crypto.subtle.decrypt(cipher(slot, iv), await key, sealed));
}

/** Like a `Storage`, with its events. It answers from memory, and stores a moment later. */
class SealedStorage extends EventTarget {
  /** @type {Map<string, string>} */
  #texts = new Map();
  /** By slot. @type {Map<string, string>} */
  #names = new Map();
  #unwritten = new Set();
  #storage;
  /** All reading and writing so far. @type {Promise<unknown>} */
  done = secret;

  /** @param {Storage} storage */
  constructor(storage) {
    super();
    this.#storage = storage;
    for (const slot of Object.keys(storage)) this.#next(() => this.#read(slot));
    addEventListener("storage", ({ key: slot, storageArea }) => {
      if (slot && storageArea === storage) this.#next(() => this.#read(slot));
    });
  }

  names = () => [...this.#texts.keys()];

  /** @param {string} name */
  getItem = (name) => this.#texts.get(name) ?? null;

  /** @param {string} name */
  removeItem = (name) => this.setItem(name, null);

  /** @param {string} name @param {string | null} text */
  setItem(name, text) {
    this.#hold(name, text);
    if (!this.#unwritten.has(name)) this.#next(() => this.#write(name));
    this.#unwritten.add(name);
  }

  /** @param {string} name @param {string | null} text */
  #hold(name, text) {
    if (text === null) this.#texts.delete(name);
    else this.#texts.set(name, text);
  }

  /**
   * What is not this host's is passed over. If the storage is full, a text lasts as long as the page.
   * @param {() => Promise<void>} step
   */
  #next(step) {
    this.done = this.done.then(step).catch(() => {});
  }

  /** @param {string} name */
  async #write(name) {
    const slot = await slotOf(name);
    this.#names.set(slot, name);
    this.#unwritten.delete(name);
    const text = this.getItem(name);
    if (text === null) this.#storage.removeItem(slot);
    else this.#storage.setItem(slot, await seal(slot, JSON.stringify([name, text])));
  }

  /** @param {string} slot */
  async #read(slot) {
    if (!slot.startsWith(PREFIX)) return;
    const stored = this.#storage.getItem(slot);
    const gone = [this.#names.get(slot), null];
    const [name, text] = stored === null ? gone : JSON.parse(await unseal(slot, stored));
    if (!name || this.#unwritten.has(name)) return;
    this.#names.set(slot, name);
    if (text === this.getItem(name)) return;
    this.#hold(name, text);
    this.dispatchEvent(new StorageEvent("storage", { key: name, newValue: text }));
  }
}

export const drafts = new SealedStorage(localStorage);
export const draftsOfTab = new SealedStorage(sessionStorage);

/** Until this is done, there seem to be none. @param {string} given */
export function unlockDrafts(given) {
  reveal(given);
  return Promise.all([drafts.done, draftsOfTab.done]);
}

/**
 * A `preference` that holds the Human's own words.
 * @template T
 * @param {string} name
 * @param {T} fallback
 */
export const keptDraft = (name, fallback) => preference(name, fallback, drafts, drafts);
