/** @import { Resource } from "../../core/resource.js" */
import { link } from "../../core/rpc.js";

const LOOK_MS = 15_000;

/**
 * The host does not watch an idle bot's folder, so an edit made there is looked for: on coming
 * back to the page, and now and then while it shows.
 * @template {Resource<any>} R
 * @param {AbortSignal} life @param {R} resource
 */
export function polled(life, resource) {
  const look = () => document.hidden || link.now !== "online" || resource.reload();
  const timer = setInterval(look, LOOK_MS);
  life.addEventListener("abort", () => clearInterval(timer));
  addEventListener("focus", look, { signal: life });
  return resource;
}
