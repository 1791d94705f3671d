import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";

/** The platforms that this host has adapters for. @param {AbortSignal} life */
export const catalog = (life) =>
  new Resource(life, async () => (await call("provider.platforms", {})).platforms, ["providers"]);
