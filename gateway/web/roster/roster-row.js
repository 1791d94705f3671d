/** @import { Entry } from "../protocol.js" */

import { platformName, platformOf } from "../chat/names.js";
import { inOneLine } from "../chat/notice-wording.js";
import { assign, fill, h } from "../core/dom.js";
import { unmarked } from "../core/format.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { botOf } from "../core/team.js";
import { icon } from "../ui/icon.js";
import { unreadBadges } from "./badges.js";
import { conversationPicture } from "./conversation-picture.js";
import { openRowMenu } from "./menus.js";

/**
 * One conversation. It changes in place, so its focus, its menu and its avatar's motion survive a
 * new message. Its pictures are drawn only once it has come into sight.
 */
export class Row {
  #entry;
  #said = "";
  #inSight = false;
  /** @type {string | undefined} */
  #drawn;
  #words = h("span", { class: "words" });
  #picture = h("span", { class: "picture" });
  #more;

  /** @param {Entry} entry */
  constructor(entry) {
    const id = entry.channel_id;
    /** @param {Event} event */
    const menu = (event) => openRowMenu(event, id);
    this.#entry = entry;
    this.#more = h("button", { class: "quiet square more", tabindex: -1, onclick: menu });
    // In the rail, only this says which conversation it is.
    const onpointerenter = () => {
      const tip = `${this.#entry.name}\n${previewOf(this.#entry)}`.trim();
      assign(this.link, { title: this.link.closest("[data-rail]") && tip });
    };
    /** @type {HTMLElement} */
    this.link = h(
      "a",
      { href: href(["channel", id]), tabindex: -1, onpointerenter },
      this.#words,
      this.#picture,
    );
    const props = { class: "line", "data-channel": id, oncontextmenu: menu };
    this.element = h("li", props, this.link, this.#more);
  }

  /** @param {Entry} entry @param {boolean} isSelected */
  update(entry, isSelected) {
    this.#entry = entry;
    this.#draw();
    const { name, unread, unread_mentions } = entry;
    const preview = previewOf(entry);
    const said = [name, preview, unread, unread_mentions, isSelected].join("\n");
    if (said === this.#said) return;
    this.#said = said;
    this.element.classList.toggle("unread", unread > 0);
    this.element.classList.toggle("selected", isSelected);
    const label = t(`Options for ${name}`, `${name} 的选项`);
    assign(this.#more, { "aria-label": label, "aria-haspopup": "menu" });
    fill(
      this.#words,
      h(
        "span",
        { class: "grow" },
        h("span", { class: "name clip", dir: "auto" }, name),
        preview && h("span", { class: "preview clip small", dir: "auto" }, preview),
      ),
      unreadBadges(unread, unread_mentions),
      isSelected &&
        h(
          "span",
          { class: "tick", role: "img", "aria-label": t("Selected", "已选") },
          icon("check"),
        ),
    );
  }

  reveal() {
    this.#inSight = true;
    this.#draw();
  }

  /** A DM may be listed a moment before its bot is known. */
  #draw() {
    const subject = botOf(this.#entry.channel_id)?.bot_id ?? "";
    if (!this.#inSight || subject === this.#drawn) return;
    this.#drawn = subject;
    fill(this.#picture, conversationPicture(this.#entry, 32));
  }
}

/** @param {Entry} entry */
function previewOf({ latest, kind, channel_id }) {
  if (!latest) return botOf(channel_id)?.description.slice(0, 120) ?? "";
  const { author, excerpt, via, notice } = latest;
  if (author.kind === "bridged") {
    // It may have been recalled, and must not pass for the words of the bot whose DM this is.
    const [platform, words] = [platformOf(author), unmarked(excerpt)];
    return t(`${platform}: ${words || "No text"}`, `${platform}：${words || "没有文字"}`);
  }
  const words = notice ? inOneLine(notice, excerpt, channel_id) : excerpt;
  const text = unmarked(words) || t("Sent a file", "发送了文件");
  if (via) {
    const where = platformName(via.platform);
    return t(`Via ${where}: ${text}`, `源自 ${where}：${text}`);
  }
  const who = author.kind === "human" ? t("You", "你") : kind !== "dm" && botOf(author.id)?.name;
  return who ? t(`${who}: ${text}`, `${who}：${text}`) : text;
}
