/** A world book: its entries beside the one that `entry` in the URL names, or its settings. */
/** @import { NumberedEntry } from "../../protocol.js" */
import { assign, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { go, hrefWith, route } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { form } from "../../ui/controls.js";
import { section } from "../../ui/page.js";
import { empty, shownInPlace } from "../../ui/states.js";
import { dotted, tag } from "../../ui/text.js";
import { Inputs } from "../inputs.js";
import { loreReport } from "../lore-report.js";
import { entryEditor } from "./entry-editor.js";
import { loreEntryName } from "./kinds.js";
import { searchable } from "./searching.js";

/** @param {AbortSignal} life @param {string} bookId @param {HTMLElement} settings @param {HTMLElement} stories */
export function bookPage(life, bookId, settings, stories) {
  const entries = searchable(life, {
    label: t("Search entries", "搜索条目"),
    page: (search, cursor) => call("library.entries", { book_id: bookId, search, cursor }),
    list: {
      label: t("Entries", "条目"),
      look: "link-list",
      rows: (all) => all.flatMap((page) => page.entries),
      keyOf: (each) => each.entry_id,
      build: row,
      none: empty(t("No entries yet", "还没有条目")),
    },
  });
  const add = point(
    h("a", { class: "button", "data-entry": "new" }, t("Add an entry", "添加条目")),
  );
  const index = h("div", { class: "index stack" }, add, entries);
  const chosen = h("div", { class: "stack" });
  const detail = h("div", { class: "detail stack" }, trial(life, bookId), chosen);
  const whole = h("div", { class: "book-page" }, index, detail);

  /** @type {string | null | undefined} */
  let showing;
  route.watch(life, ({ path, query }) => {
    if (path[3] !== bookId) return;
    index.querySelectorAll("a").forEach(point);
    const entryId = query.get("entry");
    if (entryId === showing) return;
    showing = entryId;
    whole.classList.toggle("at-entry", !!entryId);
    const open = (/** @type {string | null} */ entry) => go(hrefWith({ entry }), { replace: true });
    const about = t("About this book", "关于这本世界书");
    fill(
      chosen,
      entryId ? entryEditor({ bookId, entryId, open }) : [stories, section(about, null, settings)],
    );
  });
  return whole;
}

/** Makes a link keep the search, and say whether its entry is open. @param {HTMLElement} link */
function point(link) {
  const { entry } = link.dataset;
  const current = route.now.query.get("entry") === entry;
  assign(link, { href: hrefWith({ entry }), "aria-current": current ? "true" : null });
  return link;
}

/** @param {NumberedEntry} numbered */
function row({ entry_id, entry }) {
  const when = entry.constant ? t("Always", "始终生效") : entry.keys?.join(", ");
  const named = entry.title || entry.keys?.[0];
  const about = [when || t("No keywords", "没有关键词"), !named && entry.content?.slice(0, 80)];
  const words = h(
    "div",
    { class: "grow" },
    h("p", { class: "clip", dir: "auto" }, loreEntryName(entry_id, named)),
    h("p", { class: "clip muted small", dir: "auto" }, dotted(...about)),
  );
  const off = !entry.enabled && tag(t("Off", "已停用"));
  return h("li", {}, point(h("a", { class: "row grow", "data-entry": entry_id }, words, off)));
}

/** It is tried again whenever the book changes. @param {AbortSignal} life @param {string} book_id */
function trial(life, book_id) {
  const f = new Inputs({ text: "" });
  let text = "";
  const load = async () => (text ? call("library.try_lore", { book_id, text }) : null);
  const tried = new Resource(life, load, ["library"]);
  const action = () => {
    text = f.record.text;
    return tried.reload();
  };
  const asking = form(
    { submit: t("Try", "试一试"), action },
    f.line("text", t("Try a message", "试一条消息"), {
      placeholder: t("See which entries it would call up", "看看它会触发哪些条目"),
    }),
  );
  const report = shownInPlace(life, tried, (found) => found && loreReport(found));
  return h("div", { class: "card stack trial" }, asking, report);
}
