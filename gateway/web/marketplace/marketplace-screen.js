/** `#/marketplace/bots` and `/skills` list them, and with a repository's URL after that, show one. */
import { component, fill } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { iconLink } from "../ui/controls.js";
import { pageBody, topBar } from "../ui/page.js";
import { tabBar } from "../ui/tab-bar.js";
import { browsing, lastList } from "./browsing.js";
import { repositoryPage } from "./repository-page.js";

const TITLE = t("Marketplace", "市场");
const TABS = { bots: t("Bots", "Bot"), skills: t("Skills", "技能") };

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("marketplace-screen", (self, life, { path }) => {
  const [tab = "bots", url] = path;
  if (!Object.hasOwn(TABS, tab)) return go(href(["marketplace"]), { replace: true });
  const kind = tab === "bots" ? "bot" : "skill";
  if (url) {
    const before = iconLink("back", t("Back to the list", "返回列表"), lastList[kind]);
    fill(self, topBar(TITLE, { before }), pageBody(repositoryPage(life, kind, url)));
    return;
  }
  const bar = tabBar({
    label: t("What to find", "查找类别"),
    links: Object.entries(TABS).map(([name, label]) => [
      href(["marketplace", name]),
      label,
      name === tab,
    ]),
  });
  fill(self, topBar(TITLE), bar, pageBody(browsing(life, kind)));
});
export default screen;
