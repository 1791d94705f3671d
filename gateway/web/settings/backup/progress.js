import { fill, h } from "../../core/dom.js";
import { on } from "../../core/rpc.js";

/** A place for the bar of one long step at a time. */
export function progressBar() {
  const element = h("div", { role: "status", class: "stack" });
  return {
    element,
    /**
     * The bar follows the host's progress, or what `step` itself reports.
     * @template T
     * @param {string} label
     * @param {(report: (done: number, total: number) => void, life: AbortSignal) => Promise<T>} step
     */
    async during(label, step) {
      const bar = h("progress", { "aria-label": label });
      bar.style.width = "100%";
      /** @param {number} value @param {number} max */
      const report = (value, max) => max && Object.assign(bar, { max, value });
      const running = new AbortController();
      on(running.signal, "backup.progress", ({ done, total }) => report(done, total));
      fill(element, h("p", {}, label), bar);
      try {
        return await step(report, running.signal);
      } finally {
        running.abort();
        fill(element);
      }
    },
  };
}
