/** @import { MemoryFile } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */
import { component, fill, h } from "../../core/dom.js";
import { bytes } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { go } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { button, iconButton } from "../../ui/controls.js";
import { markdown } from "../../ui/markdown.js";
import { pathButton } from "../../ui/path-menu.js";
import { empty, shown } from "../../ui/states.js";
import { dotted } from "../../ui/text.js";
import { asked, at, detailHead } from "../location.js";
import { downloadButton, shortened } from "./file-tree.js";
import { polled } from "./polling.js";

const MOST_RENDERED = 100_000;

/** @type {(memory: Memory) => HTMLElement} */
export const fileView = component("memory-file", (self, life, { botId }) => {
  self.classList.add("roomy");
  const [path, revision] = [asked("file") ?? "", asked("revision")];
  const load = () => call("memory.file", { bot_id: botId, path, revision });
  const file = polled(life, new Resource(life, load, ["memory"]));
  const edit = button(t("Edit", "编辑"), () => go(at({ file: path, edit: "file" })));
  file.watch(life, ({ data }) => {
    edit.hidden = !!revision || data?.content !== "text";
  });
  const past = () => go(at({ view: "history", file: path }));
  const head = detailHead(
    { revision },
    dotted(path, revision && shortened(revision)),
    iconButton("clock", t("History of this file", "这个文件的历史"), past),
    !revision && pathButton({ memory_of: botId, inside: path }),
    downloadButton(botId, path, revision),
    edit,
  );
  fill(self, head, shown(life, file, content));
});

/** @param {MemoryFile} file */
function content({ path, content: kind, text, size }) {
  if (kind === "link")
    return empty(
      t("This is a link, and is not followed.", "这是一个链接，不会被打开。"),
      text ?? "",
    );
  if (text === null) {
    const why =
      kind === "binary"
        ? t("This file is not text.", "这不是文本文件。")
        : t("This file is too large to show.", "文件太大，无法显示。");
    return empty(
      why,
      t(`Download it to open it (${bytes(size)}).`, `请下载后打开（${bytes(size)}）。`),
    );
  }
  if (!text) return empty(t("This file is empty.", "这个文件是空的。"));
  if (!/\.(md|markdown)$/i.test(path) || text.length > MOST_RENDERED) return h("pre", {}, text);
  const [whole = "", front] = text.match(/^---\r?\n(.*?)\r?\n---\r?\n/s) ?? [];
  return [front && h("pre", {}, front), markdown(text.slice(whole.length))];
}
