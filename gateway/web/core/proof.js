/** The half of a sign-in that stays with this port. The cookie alone gets nothing from the host. */
import { preference } from "./value.js";

export const proof = preference("proof", "");

/** Every request to the host goes to such an address. @param {string} path It may have a query. */
export function hostUrl(path) {
  return `${path}${path.includes("?") ? "&" : "?"}proof=${proof.now}`;
}
