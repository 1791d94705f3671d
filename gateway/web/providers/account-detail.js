/** @import { Child } from "../core/dom.js" */
/** @import { AccountDetail } from "../protocol.js" */
import { h } from "../core/dom.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { Value } from "../core/value.js";
import { shown } from "../ui/states.js";

/**
 * `build` runs once, when the account has loaded, so a change wipes nothing that is being typed.
 * @param {AbortSignal} life
 * @param {string} account_id
 * @param {(detail: Value<AccountDetail>) => Child} build
 */
export function withAccount(life, account_id, build) {
  const load = () => call("provider.get", { account_id });
  const resource = new Resource(life, load, ["providers", "attention"]);
  /** @type {{detail: Value<AccountDetail>, element: HTMLElement} | undefined} */
  let built;
  return shown(life, resource, (data) => {
    const detail = built?.detail ?? new Value(data);
    built ??= { detail, element: h("div", { class: "stack parts" }, build(detail)) };
    detail.set(data);
    return built.element;
  });
}

/** The platforms that this host has adapters for. @param {AbortSignal} life */
export const catalog = (life) =>
  new Resource(life, async () => (await call("provider.platforms", {})).platforms, ["providers"]);
