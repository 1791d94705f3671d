/** @import { Group } from "./groups.js" */
import { assign, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { preference } from "../core/value.js";
import { icon } from "../ui/icon.js";
import { note } from "../ui/text.js";
import { unreadBadges } from "./badges.js";
import { openSectionMenu } from "./menus.js";

const ROWS_AT_A_TIME = 600;

/** The keys of the groups that are folded away in this browser. */
export const collapsed = preference("roster-collapsed", ["hidden"]);

/** A heading that folds, over a list for rows. */
export class GroupBlock {
  #said = "";
  #toggle;
  #more;
  #rest;
  #room = ROWS_AT_A_TIME;
  #hint = note(t("Drag conversations here.", "把对话拖到这里。"));
  list = h("ul");

  /** @param {Group} group @param {() => void} render */
  constructor({ key, kind }, render) {
    const onclick = () => {
      this.#room += ROWS_AT_A_TIME;
      render();
    };
    this.#rest = h("button", { class: "quiet small", onclick });
    const isSection = kind === "section";
    const fold = () => {
      const others = collapsed.now.filter((each) => each !== key);
      collapsed.set(collapsed.now.includes(key) ? others : [...others, key]);
    };
    /** @param {Event} event */
    const menu = (event) => isSection && openSectionMenu(event, key);
    this.#toggle = h("button", { class: "quiet fold", tabindex: -1, onclick: fold });
    this.#more = h(
      "button",
      { class: "quiet square more", tabindex: -1, "aria-haspopup": "menu", onclick: menu },
      icon("more"),
    );
    const heading = h(
      "div",
      { class: "line", oncontextmenu: menu },
      this.#toggle,
      isSection && this.#more,
    );
    if (isSection) assign(heading, { draggable: "true", "data-section": key });
    this.element = h("div", { "data-group": key, "data-kind": kind }, heading, this.list);
    this.element.append(this.#hint, this.#rest);
  }

  /** The first of a long list, over a button for more. @param {Group["entries"]} entries */
  drawn(entries) {
    const left = entries.length - this.#room;
    this.#rest.hidden = left <= 0;
    if (left > 0) this.#rest.textContent = t(`Show more (${left})`, `显示更多（${left}）`);
    return entries.slice(0, this.#room);
  }

  /** A folded group shows what is unread in it. @param {Group} group @param {boolean} open */
  update({ kind, name, entries }, open) {
    const counted = open || kind === "hidden" ? [] : entries;
    const unread = counted.reduce((sum, entry) => sum + entry.unread, 0);
    const mentions = counted.reduce((sum, entry) => sum + entry.unread_mentions, 0);
    const label = kind === "hidden" ? `${name} (${entries.length})` : name;
    const hinted = open && !entries.length;
    const said = [label, open, unread, mentions, hinted].join("\n");
    if (said === this.#said) return;
    this.#said = said;
    this.#hint.hidden = !hinted;
    assign(this.list, { "aria-label": name });
    assign(this.#toggle, { "aria-expanded": open, title: label });
    assign(this.#more, { "aria-label": t(`Options for section ${name}`, `分组“${name}”的选项`) });
    fill(
      this.#toggle,
      icon(open ? "down" : "forward"),
      h("span", { class: "grow clip" }, label),
      unreadBadges(unread, mentions),
    );
  }
}
