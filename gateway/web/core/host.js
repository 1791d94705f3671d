/** Every request to the host has it prove itself first. `gateway/proofs.py` is the other side. */
import { forgetKey, hex, signer } from "./sign-in.js";

const PATIENCE_MS = 30_000;

export class SignedOut extends Error {}

/**
 * A ticket for one request, and the greeting that opens it if it is a WebSocket. Fails with
 * `SignedOut`, or with any other error if the host is not there.
 * @param {string} method @param {string} path It may have a query.
 */
export async function ticketFor(method, path) {
  const nonce = hex(crypto.getRandomValues(new Uint8Array(16)));
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const [sign, { challenge, address, proof }] = await Promise.all([
    signer(),
    fetch(`/challenge?nonce=${nonce}`, { signal, mode: "same-origin" }).then((got) => got.json()),
  ]);
  if (!proof) throw new Error("Something else answers in the host's place.");
  if (!sign || proof !== (await sign("host", nonce, challenge, address))) {
    // The sign-in is over, or this is an impostor, whose page would find the key after a reload.
    if (sign) await forgetKey();
    throw new SignedOut();
  }
  const { pathname, search } = new URL(path, location.href);
  return {
    ticket: `${challenge}.${await sign("client", challenge, method, pathname + search)}`,
    greeting: await sign("greeting", challenge),
  };
}

/** The value of that header. @param {string} method @param {string} path */
export const authorization = async (method, path) =>
  `Ticket ${(await ticketFor(method, path)).ticket}`;

/** @param {string} path */
export async function hostFetch(path, method = "GET") {
  const headers = { Authorization: await authorization(method, path) };
  return fetch(path, { method, headers, mode: "same-origin" });
}
