/** Statistics that follow the host's work, without being read again at each step of it. */
import { Resource } from "../core/resource.js";
import { on } from "../core/rpc.js";

const REST_MS = 2000;

/** @template T @param {AbortSignal} life @param {() => Promise<T>} load */
export function liveStatistics(life, load) {
  const resource = new Resource(life, load);
  let stale = false;
  let resting = false;
  const refresh = async () => {
    if (resting || !stale || document.hidden || life.aborted) return;
    [stale, resting] = [false, true];
    const began = performance.now();
    await resource.reload();
    const wake = () => {
      resting = false;
      refresh();
    };
    // However large the profile, these reads take at most a twentieth of the time.
    setTimeout(wake, Math.max(REST_MS, 20 * (performance.now() - began)));
  };
  const mark = () => {
    stale = true;
    refresh();
  };
  on(life, "activity.changed", mark);
  on(life, "views.changed", mark);
  document.addEventListener("visibilitychange", refresh, { signal: life });
  return resource;
}
