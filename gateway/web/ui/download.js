import { h } from "../core/dom.js";
import { hostFetch, ticketFor } from "../core/host.js";
import { offline, Refusal } from "../core/rpc.js";
import { attempt } from "./controls.js";

const KEPT_MS = 60_000;

/** It is fetched first, because a plain link could not say why it failed. @param {string} path */
export async function download(path) {
  const response = await hostFetch(path).catch(unreachable);
  if (!response.ok) {
    const { code, message } = await response.json();
    throw new Refusal(code, message);
  }
  const name = response.headers.get("Content-Disposition")?.split("''").at(-1) ?? "";
  save(await response.blob(), decodeURIComponent(name));
}

/** @param {Blob} content @param {string} name */
export function save(content, name) {
  const url = URL.createObjectURL(content);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEPT_MS);
}

/**
 * For a file of any size: the browser writes it straight to disk. It can give such a request no
 * header, so the address has a ticket, which is for this file alone and is spent at once.
 * @param {string} path
 */
export async function streamDownload(path) {
  const { ticket } = await ticketFor("GET", path).catch(unreachable);
  const href = `${path}${path.includes("?") ? "&" : "?"}ticket=${ticket}`;
  h("a", { href, download: "" }).click();
}

/** The props of a link that downloads when it is pressed. Its address opens nothing. @param {string} path */
export function downloadLink(path, how = streamDownload) {
  /** @param {MouseEvent} event */
  const press = (event) => {
    if (event.button > 1) return;
    event.preventDefault();
    attempt(() => how(path));
  };
  return { href: path, onclick: press, onauxclick: press };
}

/** @returns {never} */
function unreachable() {
  throw offline();
}
