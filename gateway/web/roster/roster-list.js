/** The conversations, in their groups. A change touches only the rows that it concerns. */
/** @import { Entry } from "../protocol.js" */
/** @import { Group } from "./groups.js" */
import { component, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { arrange } from "../core/patch.js";
import { href, route } from "../core/route.js";
import { bots, roster } from "../core/team.js";
import { empty, shown } from "../ui/states.js";
import { allowDragging } from "./dragging.js";
import { allowKeys } from "./keys.js";
import { groupsNow } from "./moves.js";
import { collapsed, GroupBlock } from "./roster-group.js";
import { Row } from "./roster-row.js";
import { allowSelecting, selected } from "./selection.js";

// The rows that are out of sight at first wait, so that the open conversation is drawn before them.
const FIRST_ROWS = 50;
const REST_AFTER_MS = 250;

export const rosterList = component("roster-list", (self, life) => {
  /** @type {Map<string, Row>} */
  const rows = new Map();
  /** @type {Map<string, GroupBlock>} */
  const blocks = new Map();
  const list = h("div", { class: "groups" });
  const dragging = allowDragging(list);
  const keepInReach = allowKeys(list);
  allowSelecting(life, list);
  const sight = new IntersectionObserver(reveal, { root: self, rootMargin: "400px" });
  life.addEventListener("abort", () => sight.disconnect());
  /** @type {Row | undefined} */
  let current;
  /** @type {Set<string>} */
  let chosen = new Set();
  let most = FIRST_ROWS;

  /** @param {IntersectionObserverEntry[]} sightings */
  function reveal(sightings) {
    for (const { target } of sightings.filter((each) => each.isIntersecting)) {
      sight.unobserve(target);
      rows.get(target.getAttribute("data-channel") ?? "")?.reveal();
    }
  }

  /** @param {Entry} entry */
  function rowFor(entry) {
    let row = rows.get(entry.channel_id);
    if (!row) {
      row = new Row(entry);
      rows.set(entry.channel_id, row);
      sight.observe(row.element);
    }
    row.update(entry, chosen.has(entry.channel_id));
    return row.element;
  }

  /** @param {Group} group */
  function blockFor(group) {
    const block = blocks.get(group.key) ?? new GroupBlock(group, render);
    const open = !collapsed.now.includes(group.key);
    blocks.set(group.key, block);
    block.update(group, open);
    const drawn = block.drawn(open ? group.entries : []);
    arrange(block.list, drawn.slice(0, most).map(rowFor));
    return block.element;
  }

  function render() {
    if (dragging.now) return;
    chosen = new Set(selected.now);
    const focused = document.activeElement;
    const hadFocus = list.contains(focused);
    const groups = groupsNow().filter(({ kind, entries }) => entries.length || kind === "section");
    arrange(list, groups.map(blockFor));
    markCurrent();
    // A row that goes to another group loses the focus, and one that is hidden cannot have it back.
    if (hadFocus && focused instanceof HTMLElement && focused !== document.activeElement) {
      const heir = focused.isConnected ? focused : list.querySelector("[tabindex='0']");
      /** @type {HTMLElement | null} */ (heir)?.focus();
    }
  }

  function drawRest() {
    if (most === Infinity) return;
    most = Infinity;
    render();
  }

  function markCurrent() {
    const [screen, id] = route.now.path;
    const row = screen === "channel" ? rows.get(id) : undefined;
    if (row !== current) {
      current?.link.removeAttribute("aria-current");
      row?.link.setAttribute("aria-current", "page");
      current = row;
      requestAnimationFrame(() => row?.element.scrollIntoView({ block: "nearest" }));
    }
    keepInReach();
  }

  self.append(
    shown(life, roster, ({ entries, sections }) => {
      render();
      if (most === FIRST_ROWS) setTimeout(drawRest, REST_AFTER_MS);
      return entries.length || sections.length ? list : nothingYet();
    }),
  );
  for (const source of [bots, collapsed, dragging, selected]) source.watch(life, render);
  route.watch(life, markCurrent);
});

function nothingYet() {
  return empty(
    t("No conversations yet", "还没有对话"),
    t("Your bots and groups will be listed here.", "你的 Bot 和群组会列在这里。"),
    h("a", { href: href(["welcome"]) }, t("Get started", "开始设置")),
  );
}
