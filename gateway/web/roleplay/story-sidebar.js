/** Beside a story: its state, the lore behind a reply, and its settings. `side` in the URL says which. */
/** @import { StoryView } from "./story-view.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { hrefWith, route } from "../core/route.js";
import { tabs } from "../ui/controls.js";
import { loreTab } from "./lore-tab.js";
import { settingsTab } from "./settings-tab.js";
import { stateTab } from "./state-tab.js";

const TABS = [
  { name: "state", label: t("State", "状态"), make: stateTab },
  { name: "lore", label: t("Lore", "世界书"), make: loreTab },
  { name: "settings", label: t("Settings", "设置"), make: settingsTab },
];

/** @type {(view: StoryView) => HTMLElement} */
export const storySidebar = component("story-sidebar", (self, life, view) => {
  const label = t("About this story", "关于这个故事");
  const whole = h("aside", { "aria-label": label });
  fill(self, whole);
  route.watch(life, ({ path, query }) => {
    if (path[1] !== view.storyId || !query.has("side")) return;
    const open = TABS.find((tab) => tab.name === query.get("side")) ?? TABS[0];
    const hadFocus = whole.contains(document.activeElement);
    const bar = tabs(
      label,
      TABS.map((tab) => [hrefWith({ side: tab.name, reply: null }), tab.label, tab === open]),
    );
    fill(whole, bar, h("div", { class: "side-body" }, open.make(view)));
    if (hadFocus) /** @type {HTMLElement} */ (bar.querySelector("[aria-current]")).focus();
  });
});
