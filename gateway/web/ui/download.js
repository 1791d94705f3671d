import { h } from "../core/dom.js";
import { hostUrl } from "../core/proof.js";
import { Refusal } from "../core/rpc.js";

const KEPT_MS = 60_000;

/** It is fetched first, because a plain link could not say why it failed. @param {string} path */
export async function download(path) {
  const response = await fetch(hostUrl(path));
  if (!response.ok) {
    const { code, message } = await response.json();
    throw new Refusal(code, message);
  }
  const name = response.headers.get("Content-Disposition")?.split("''").at(-1) ?? "";
  const url = URL.createObjectURL(await response.blob());
  h("a", { href: url, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEPT_MS);
}
