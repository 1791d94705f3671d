/** A Git patch, file by file. A long one is built as it is asked for. */
/** @import { ChangeKind, MemoryDiff } from "../../protocol.js" */
/** @import { Tag } from "../../ui/text.js" */
import { component, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { button } from "../../ui/controls.js";
import { note, tag } from "../../ui/text.js";

const LINES_AT_ONCE = 400;
const OPEN_AT_FIRST = 5;

/** @type {Record<ChangeKind, Tag>} */
const KINDS = {
  added: [t("New", "新增"), "good"],
  modified: [t("Changed", "修改")],
  deleted: [t("Deleted", "删除"), "bad"],
};

/** @param {MemoryDiff} diff */
export function diffView({ changes, change_count, patch, truncated }) {
  const sections = sectionsOf(patch, changes);
  const files = changes.map(({ path, change }, index) => {
    const body = fileLines((sections[index] ?? []).join("\n"));
    const summary = h("summary", {}, h("span", { dir: "auto" }, path), " ", tag(...KINDS[change]));
    return h(
      "details",
      { class: "diff", "data-key": path, open: index < OPEN_AT_FIRST },
      summary,
      body,
    );
  });
  const cut = truncated || change_count > changes.length;
  const rest = t("This is too long to show in full.", "内容太长，只显示了一部分。");
  return h("div", { class: "stack" }, files, cut && note(rest));
}

/** It is filled once its `details` is open. @type {(section: string) => HTMLElement} */
const fileLines = component("diff-lines", (self, life, section) => {
  const details = /** @type {HTMLDetailsElement} */ (self.parentElement);
  const show = () =>
    details.open && !self.firstChild && showLines(self, linesOf(section.split("\n")));
  details.addEventListener("toggle", show, { signal: life });
  show();
});

/** The host writes one for each change, in their order. @param {string} patch @param {MemoryDiff["changes"]} changes */
function sectionsOf(patch, changes) {
  /** @type {string[][]} */
  const sections = [];
  for (const line of patch.split("\n")) {
    const skipped = line === `${changes[sections.length]?.path} is too large to compare.`;
    if (skipped || line.startsWith("diff --git ")) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  return sections;
}

/** @param {string[]} lines */
function linesOf(lines) {
  const start = lines.findIndex((line) => line.startsWith("@@"));
  return start < 0 ? [] : lines.slice(start).filter((line) => line && !line.startsWith("\\"));
}

/** @param {HTMLElement} body @param {string[]} lines */
function showLines(body, lines) {
  if (!lines.length)
    return body.append(
      note(t("It is empty, too large, or not text.", "文件为空、过大或不是文本。")),
    );
  for (const line of lines.splice(0, LINES_AT_ONCE)) {
    const from = line.match(/^@@ \S+ \+(\d+)/)?.[1];
    if (!from)
      body.append(h(line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span", {}, line.slice(1)));
    else if (+from > 1)
      body.append(h("span", { class: "muted hunk" }, t(`From line ${from}`, `从第 ${from} 行起`)));
  }
  if (!lines.length) return;
  const further = () => {
    more.remove();
    showLines(body, lines);
    body.querySelector("button")?.focus({ preventScroll: true });
  };
  const more = button(t("Show more lines", "显示更多行"), further, { class: "quiet" });
  body.append(more);
}
