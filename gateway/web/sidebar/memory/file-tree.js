/** The files as they are, or at a revision. A folder is read once it is opened. */
/** @import { TreeEntry } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */
import { component, fill, h, kept } from "../../core/dom.js";
import { bytes } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { go } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { attempt, iconButton } from "../../ui/controls.js";
import { download } from "../../ui/download.js";
import { icon } from "../../ui/icon.js";
import { liveList } from "../../ui/live-list.js";
import { openPathMenu, pathButton } from "../../ui/path-menu.js";
import { note } from "../../ui/text.js";
import { asked, at, detailHead } from "../location.js";
import { part } from "../parts.js";
import { polled } from "./polling.js";

/** @typedef {{botId: string, path: string, revision: string | null}} Folder */

/** So that the tree is as it was left after a look at a file. @type {Set<string>} */
const unfolded = new Set();

/** @param {string} revision */
export const shortened = (revision) =>
  /^[0-9a-f]{40}$/.test(revision) ? revision.slice(0, 7) : revision;

/** A folder comes as a ZIP archive. @param {string} botId @param {string} path @param {string | null} revision */
export function downloadButton(botId, path, revision) {
  const label = path ? t("Download", "下载") : t("Download all", "全部下载");
  const query = new URLSearchParams({ path, ...(revision && { revision }) });
  return iconButton("download", label, () => download(`/memory/${botId}?${query}`));
}

/** @type {(memory: Memory) => HTMLElement} */
export const fileTree = component("memory-tree", (self, life, { botId, status }) => {
  const revision = asked("revision");
  const root = folder({ botId, path: "", revision });
  const save = downloadButton(botId, "", revision);
  if (revision) {
    const title = t(`Files at ${shortened(revision)}`, `${shortened(revision)} 时的文件`);
    return fill(self, detailHead({ view: "history" }, title, save), root);
  }
  const create = iconButton("plus", t("New file", "新建文件"), () => go(at({ edit: "new" })));
  const where = note("");
  const files = part(t("Files", "文件"), [create, pathButton({ memory_of: botId }), save], root);
  status.watch(life, ({ data }) => {
    if (!data) return;
    where.textContent = data.branch
      ? t(`On the branch ${data.branch}`, `位于分支 ${data.branch}`)
      : t("On no branch", "不在任何分支上");
  });
  fill(self, files, where);
});

/** @type {(folder: Folder) => HTMLElement} */
const folder = component("memory-folder", (self, life, { botId, path, revision }) => {
  const pages = new Pages(
    life,
    (cursor) => call("memory.tree", { bot_id: botId, path, revision, cursor, limit: 200 }),
    ["memory"],
  );
  /** @param {TreeEntry} each */
  const rank = (each) => (each.kind === "folder" ? 0 : 1);
  const list = liveList(life, polled(life, pages), {
    label: path || t("Files", "文件"),
    rows: (all) => all.flatMap((page) => page.entries).sort((a, b) => rank(a) - rank(b)),
    keyOf: (each) => each.name,
    build: (each) =>
      node(each, { botId, revision, path: path ? `${path}/${each.name}` : each.name }),
    none: t("This folder is empty.", "这个文件夹是空的。"),
  });
  fill(self, h("div", { class: "tree" }, list));
});

/** @param {TreeEntry} entry @param {Folder} place */
function node({ name, kind, size }, place) {
  const label = h("span", { class: "grow clip", dir: "auto" }, name);
  /** @param {Event} event */
  const oncontextmenu = (event) =>
    place.revision ||
    attempt(() => openPathMenu(event, { memory_of: place.botId, inside: place.path }));
  if (kind !== "folder") {
    const href = at({ file: place.path, revision: place.revision });
    const weight = size !== null && h("span", { class: "muted small" }, bytes(size));
    return h(
      "li",
      {},
      h("a", { href, oncontextmenu }, icon(kind === "link" ? "link" : "file"), label, weight),
    );
  }
  const key = `${place.botId}/${place.path}`;
  const inside = h("div");
  const ontoggle = () => {
    if (details.open) unfolded.add(key);
    else unfolded.delete(key);
    fill(inside, details.open && folder(place));
  };
  const summary = h("summary", { oncontextmenu }, icon("folder"), label, icon("forward"));
  const details = h("details", { open: unfolded.has(key), ontoggle }, summary, inside);
  return h("li", {}, kept(details));
}
