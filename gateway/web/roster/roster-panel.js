/** The column beside every screen: where to go, and whom to talk to. */
/** @import { IconName } from "../ui/icon.js" */
import { assign, component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href, route } from "../core/route.js";
import { counts } from "../core/team.js";
import { preference } from "../core/value.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { rosterOpen } from "../ui/page.js";
import { badge, unreadBadges } from "./badges.js";
import { openCreateMenu, openSelectionMenu } from "./menus.js";
import { rosterFilter } from "./roster-filter.js";
import { rosterList } from "./roster-list.js";
import { selected } from "./selection.js";

const folded = preference("roster-rail", false);

/** @type {(props: void) => HTMLElement} */
export const rosterPanel = component("roster-panel", (self, life) => {
  const list = rosterList();
  const enterList = () =>
    /** @type {HTMLElement} */ (list.querySelector("[tabindex='0']"))?.focus();
  const filter = rosterFilter(life, enterList);
  filter.active.watch(life, (active) => {
    self.toggleAttribute("data-filtered", active);
    list.hidden = active;
    filter.results.hidden = !active;
  });

  /** @param {string} screen @param {IconName} picture @param {string} name @param {Element} [extra] */
  const destination = (screen, picture, name, extra) => {
    const label = h("span", { class: "grow" }, name);
    const link = h(
      "a",
      { class: "destination", href: href([screen]), title: name },
      icon(picture),
      label,
      extra,
    );
    route.watch(life, ({ path }) => {
      assign(link, { "aria-current": path[0] === screen ? "page" : null });
    });
    return link;
  };

  const fold = iconButton("rail", "", () => folded.set(!folded.now), {
    class: "quiet square fold-rail",
  });
  // Finding and selecting need the names, so the rail opens for as long as they last.
  let finding = false;
  const layOut = () => {
    const label = folded.now
      ? t("Expand the list", "展开列表")
      : t("Collapse the list", "收起列表");
    assign(fold, { "aria-label": label, title: label });
    const inUse = finding || filter.active.now || selected.now.length > 0;
    self.toggleAttribute("data-rail", folded.now && !inUse);
  };
  for (const source of [folded, filter.active, selected]) source.watch(life, layOut);
  /** @param {boolean} now */
  const find = (now) => {
    finding = now;
    layOut();
  };
  filter.box.addEventListener("focusin", () => find(true));
  self.addEventListener("focusout", ({ relatedTarget }) => {
    if (!self.contains(/** @type {Node | null} */ (relatedTarget))) find(false);
  });
  route.watch(life, () => find(false));

  fill(
    self,
    h(
      "div",
      { class: "row brand" },
      h("strong", { class: "grow" }, "BotHarness"),
      iconButton("plus", t("New", "新建"), openCreateMenu, { "aria-haspopup": "menu" }),
      fold,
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
    selectionBar(life, enterList),
    h(
      "div",
      { class: "destinations foot" },
      destination("marketplace", "shop", t("Marketplace", "市场")),
      destination("settings", "settings", t("Settings", "设置")),
    ),
  );
  // Choosing the view that is already open changes no route, but should still uncover it.
  self.addEventListener("click", ({ target, defaultPrevented }) => {
    if (target instanceof Element && target.closest("a") && !defaultPrevented)
      rosterOpen.set(false);
  });
  self.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !selected.now.length) return;
    event.stopPropagation();
    selected.set([]);
  });
});

/** @param {AbortSignal} life @param {() => void} enterList */
function selectionBar(life, enterList) {
  const count = h("span", { class: "grow", role: "status" });
  const bar = h(
    "div",
    { class: "row selection" },
    count,
    button([t("Actions", "操作"), icon("down")], openSelectionMenu, { "aria-haspopup": "menu" }),
    iconButton("close", t("End the selection", "取消多选"), () => selected.set([])),
  );
  selected.watch(life, ({ length }) => {
    if (!length && bar.contains(document.activeElement)) enterList();
    bar.hidden = !length;
    count.textContent = t(`${length} selected`, `已选 ${length} 个`);
  });
  return bar;
}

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
