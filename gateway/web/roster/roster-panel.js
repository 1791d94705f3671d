/** The column beside every screen: where to go, and whom to talk to. */
/** @import { IconName } from "../ui/icon.js" */
import { assign, component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href, route } from "../core/route.js";
import { counts } from "../core/team.js";
import { iconButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { rosterOpen } from "../ui/page.js";
import { badge, unreadBadges } from "./badges.js";
import { openCreateMenu } from "./menus.js";
import { rosterFilter } from "./roster-filter.js";
import { rosterList } from "./roster-list.js";

/** @type {(props: void) => HTMLElement} */
export const rosterPanel = component("roster-panel", (self, life) => {
  const list = rosterList();
  const enterList = () =>
    /** @type {HTMLElement} */ (list.querySelector("[tabindex='0']"))?.focus();
  const filter = rosterFilter(life, enterList);
  filter.active.watch(life, (active) => {
    list.hidden = active;
    filter.results.hidden = !active;
  });

  /** @param {string} screen @param {IconName} picture @param {string} name @param {Element} [extra] */
  const destination = (screen, picture, name, extra) => {
    const label = h("span", { class: "grow" }, name);
    const link = h(
      "a",
      { class: "destination", href: href([screen]) },
      icon(picture),
      label,
      extra,
    );
    route.watch(life, ({ path }) => {
      assign(link, { "aria-current": path[0] === screen ? "page" : null });
    });
    return link;
  };

  fill(
    self,
    h(
      "div",
      { class: "row brand" },
      h("strong", { class: "grow" }, "BotHarness"),
      iconButton("plus", t("New", "新建"), openCreateMenu, { "aria-haspopup": "menu" }),
    ),
    filter.box,
    h(
      "div",
      { class: "destinations" },
      destination("inbox", "inbox", t("Inbox", "收件箱"), inboxCount(life)),
      destination("overview", "chart", t("Overview", "总览")),
      destination("stories", "book", t("Stories", "故事")),
      destination("search", "search", t("Search", "搜索")),
    ),
    list,
    filter.results,
    h(
      "div",
      { class: "destinations foot" },
      destination("settings", "settings", t("Settings", "设置")),
    ),
  );
  // Choosing the view that is already open changes no route, but should still uncover it.
  self.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) rosterOpen.set(false);
  });
});

/** What needs a decision comes before what is merely unread. @param {AbortSignal} life */
function inboxCount(life) {
  const slot = h("span", { class: "contents" });
  counts.watch(life, ({ data }) => {
    const { needs_action: needs = 0, unread = 0, unread_mentions = 0 } = data ?? {};
    const urgent = badge(needs, t(`${needs} waiting for you`, `${needs} 项待处理`), {
      urgent: true,
    });
    fill(slot, urgent || unreadBadges(unread, unread_mentions));
  });
  return slot;
}
