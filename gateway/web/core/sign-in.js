/**
 * The half of a sign-in that stays with this port: a key, which is never sent. The browser keeps it
 * so that scripts can sign with it but not read it. A page that is not served securely has no
 * `crypto.subtle`, and keeps the plain bytes.
 */
const HMAC = { name: "HMAC", hash: "SHA-256" };
const encoder = new TextEncoder();

/** Tells the other tabs that this browser has signed in or out. */
export const signIns = new BroadcastChannel("sign-ins");

/** @param {string} text */
export async function keepKey(text) {
  const bytes = encoder.encode(text);
  const key = (await crypto.subtle?.importKey("raw", bytes, HMAC, false, ["sign"])) ?? bytes;
  await stored("readwrite", (keys) => keys.put(key, "key"));
}

export const forgetKey = () => stored("readwrite", (keys) => keys.delete("key"));

/**
 * Null if this browser has no key.
 * @returns {Promise<((...lines: string[]) => Promise<string>) | null>}
 */
export async function signer() {
  const key = await stored("readonly", (keys) => keys.get("key"));
  if (!key) return null;
  const plain = key instanceof Uint8Array && (await import("../hmac.js"));
  return async (...lines) => {
    const text = encoder.encode(lines.join("\n"));
    const mac = plain ? plain.hmac(key, text) : await crypto.subtle.sign(HMAC, key, text);
    return hex(new Uint8Array(mac));
  };
}

/** @param {Uint8Array} bytes */
export const hex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * The database is opened each time, since a browser closes it when the site's data is cleared.
 * @param {IDBTransactionMode} mode @param {(keys: IDBObjectStore) => IDBRequest} use
 * @returns {Promise<any>}
 */
function stored(mode, use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("sign-in");
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", mode);
      const request = use(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}
