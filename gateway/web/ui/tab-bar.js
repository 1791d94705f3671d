/** The tabs under a screen's top bar. */
import { component, fill } from "../core/dom.js";
import { tabs } from "./controls.js";

let cameByTab = false;

/** @type {(props: {label: string, links: Parameters<typeof tabs>[1]}) => HTMLElement} */
export const tabBar = component("tab-bar", (self, life, { label, links }) => {
  const bar = tabs(label, links);
  fill(self, bar);

  // Each tab is a screen of its own, so the link that was pressed is gone by now.
  const current = /** @type {HTMLElement} */ (bar.querySelector("[aria-current]"));
  if (cameByTab) current.focus();
  // A count that arrives later makes its tab wider, and turning a phone makes the bar narrower.
  const sizes = new ResizeObserver(() =>
    current.scrollIntoView({ block: "nearest", inline: "center" }),
  );
  for (const each of [bar, ...bar.children]) sizes.observe(each);
  life.addEventListener("abort", () => sizes.disconnect());
  cameByTab = false;
  bar.addEventListener("click", ({ target }) => {
    cameByTab = target !== bar && !current.contains(/** @type {Node} */ (target));
  });
});
