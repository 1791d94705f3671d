/**
 * What a browser stores of a sign-in, beside its cookie: a pass, which is never sent. Scripts can
 * sign with it but not read it. A page that is not served securely has no `crypto.subtle`, and keeps
 * the plain bytes. `gateway/signin.py` has the design.
 */
const HMAC = { name: "HMAC", hash: "SHA-256" };
const encoder = new TextEncoder();

/** @typedef {(...lines: string[]) => Promise<string>} Sign */

/** Tells the other tabs that this browser has signed `in` or `out`, or has `renewed` its pass. */
export const signIns = new BroadcastChannel("sign-ins");

/** @param {string} text */
export async function keepPass(text) {
  const key = await keyOf(text);
  await stored("readwrite", (keys) => keys.put(key, "key"));
}

export const forgetPass = () => stored("readwrite", (keys) => keys.delete("key"));

/** Null if this browser has no pass. */
export async function passSigner() {
  const key = await stored("readonly", (keys) => keys.get("key"));
  return key ? signerWith(key) : null;
}

/** @param {string} text */
export const signerOf = async (text) => signerWith(await keyOf(text));

/** @param {string} text */
async function keyOf(text) {
  const bytes = encoder.encode(text);
  return (await crypto.subtle?.importKey("raw", bytes, HMAC, false, ["sign"])) ?? bytes;
}

/** @param {any} key @returns {Promise<Sign>} */
async function signerWith(key) {
  const plain = key instanceof Uint8Array && (await import("../hmac.js"));
  return async (...lines) => {
    const text = encoder.encode(lines.join("\n"));
    const mac = plain ? plain.hmac(key, text) : await crypto.subtle.sign(HMAC, key, text);
    return hex(new Uint8Array(mac));
  };
}

export const newNonce = () => hex(crypto.getRandomValues(new Uint8Array(16)));

/**
 * The ticket for one request and the greeting that must answer it, or null if the proof is false.
 * @param {Sign} sign @param {string} nonce @param {Record<string, string>} told
 * @param {string} method @param {string} target
 */
export async function answerChallenge(sign, nonce, { challenge, address, proof }, method, target) {
  if (proof !== (await sign("host", nonce, challenge, address))) return null;
  return {
    ticket: `${challenge}.${await sign("client", challenge, method, target)}`,
    greeting: await sign("greeting", challenge),
    run: challenge.split("-")[0],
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
