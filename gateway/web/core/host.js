/** Every request to the host has it prove itself first. `gateway/proofs.py` is the other side. */
/** @import { Sign } from "./sign-in.js" */
import { unlockDrafts } from "./drafts.js";
import {
  answerChallenge,
  forgetPass,
  keepPass,
  newNonce,
  passSigner,
  signerOf,
  signIns,
} from "./sign-in.js";

const PATIENCE_MS = 30_000;
/** Only a certificate can show that the next page at this address is the host's too. */
const PASS = location.protocol === "https:" ? "lasting" : "run";

export class SignedOut extends Error {}

/**
 * With the sign-in's key, which is stored nowhere. Once a page has it, the pass proves nothing to
 * that page, since an impostor's may have read it.
 * @type {Promise<Sign> | null}
 */
let signer = null;
/** The run of the host for which the pass is stored. */
let passRun = "";

/** For the page that a sign-in link leads to. @param {string} key */
export async function signIn(key) {
  signer = signerOf(key);
  await ticketFor("GET", "/");
}

/**
 * A ticket for one request, and the greeting that opens it if it is a WebSocket. Fails with
 * `SignedOut`, or with any other error if the host is not there.
 * @param {string} method @param {string} path It may have a query.
 */
export async function ticketFor(method, path) {
  signer ??= resume().catch((error) => {
    signer = null;
    throw error;
  });
  const signing = signer;
  const proved = await prove(signing, method, path);
  if (proved.run !== passRun) await renewPass(await signing, proved.run);
  return proved;
}

/** The value of that header. @param {string} method @param {string} path */
export const authorization = async (method, path) =>
  `Ticket ${(await ticketFor(method, path)).ticket}`;

/** @param {string} path */
export const hostFetch = async (path, method = "GET") =>
  send(method, path, await ticketFor(method, path));

/** @param {string} method @param {string} path @param {{ticket: string}} proved */
const send = (method, path, { ticket }) =>
  fetch(path, { method, headers: { Authorization: `Ticket ${ticket}` }, mode: "same-origin" });

/** A new page trades the stored pass for the key. */
async function resume() {
  const path = `/resume?pass=${PASS}`;
  const proved = await prove(passSigner(), "POST", path, `&pass=${PASS}`);
  const { greeting, key, drafts } = await (await send("POST", path, proved)).json();
  if (greeting !== proved.greeting) throw new Error("Something else answers in the host's place.");
  passRun = proved.run;
  await unlockDrafts(drafts);
  return signerOf(key);
}

/**
 * Asking for a challenge tells nothing, so it does not wait for the key.
 * @param {Sign | Promise<Sign | null>} signing @param {string} method @param {string} path
 */
async function prove(signing, method, path, query = "") {
  const nonce = newNonce();
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const told = fetch(`/challenge?nonce=${nonce}${query}`, { signal, mode: "same-origin" });
  const [sign, asked] = await Promise.all([signing, told.then((answer) => answer.json())]);
  if (!asked.proof) throw new Error("Something else answers in the host's place.");
  const { pathname, search } = new URL(path, location.href);
  const proved = sign && (await answerChallenge(sign, nonce, asked, method, pathname + search));
  if (!proved) {
    // The sign-in is over, or this is an impostor, whose page would find the pass after a reload.
    if (PASS === "lasting") await forgetPass();
    throw new SignedOut();
  }
  return proved;
}

/**
 * The client has no service worker. So one is another program's, which would read the new pass and
 * may have read the link: the sign-in then ends.
 * @param {Sign} sign @param {string} run
 */
async function renewPass(sign, run) {
  const foreign = (await navigator.serviceWorker?.getRegistrations().catch(() => [])) ?? [];
  if (foreign.length) {
    signer = Promise.reject(new SignedOut());
    signer.catch(() => {});
    await send("POST", "/signout", await prove(sign, "POST", "/signout"));
    await Promise.all(foreign.map((each) => each.unregister()));
    throw new SignedOut();
  }
  await fetch("/", { cache: "reload" }); // Nor may a page of its be left in the cache.
  await keepPass(await sign("pass", PASS === "run" ? run : PASS));
  passRun = run;
  signIns.postMessage("renewed");
}
