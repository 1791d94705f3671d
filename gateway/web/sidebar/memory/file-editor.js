/** Writing one file. What is typed is kept in this tab until it is saved or discarded. */
/** @import { MemoryFile } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */

import { component, fill, h } from "../../core/dom.js";
import { draftsOfTab } from "../../core/drafts.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { go } from "../../core/route.js";
import { call, isGone, Refusal } from "../../core/rpc.js";
import { button, field, form } from "../../ui/controls.js";
import { empty, shown } from "../../ui/states.js";
import { note } from "../../ui/text.js";
import { toast } from "../../ui/toast.js";
import { asked, at, detailHead } from "../location.js";

/** @typedef {{path: string, text: string, version: string | null}} Draft `version` is what the writer has seen. */

/** @type {(memory: Memory) => HTMLElement} */
export const fileEditor = component("memory-editor", (self, life, { botId }) => {
  self.classList.add("roomy");
  const path = asked("file");
  const file = new Resource(life, async () => ({ found: path ? await read(botId, path) : null }));
  /** Made once, so that no later read can replace it. @type {HTMLElement | undefined} */
  let made;
  const body = shown(life, file, ({ found }) => {
    made ??=
      found && found.content !== "text"
        ? empty(t("This file cannot be edited here.", "这个文件无法在这里编辑。"))
        : editor(botId, path, found);
    return made;
  });
  fill(self, detailHead({ file: path }, path ?? t("New file", "新建文件")), body);
});

/** Null if there is none. @param {string} bot_id @param {string} path */
function read(bot_id, path) {
  return call("memory.file", { bot_id, path }).catch((error) => {
    if (isGone(error)) return null;
    throw error;
  });
}

/** @param {string} bot_id @param {string | null} given @param {MemoryFile | null} file */
function editor(bot_id, given, file) {
  const key = `memory-draft ${bot_id} ${given ?? ""}`;
  /** @type {Draft | null} */
  const kept = JSON.parse(draftsOfTab.getItem(key) ?? "null");
  const draft = kept ?? {
    path: given ?? "",
    text: file?.text ?? "",
    version: file?.version ?? null,
  };
  const keep = () => {
    Object.assign(draft, { path: given ?? name.value.trim(), text: text.value });
    draftsOfTab.setItem(key, JSON.stringify(draft));
  };
  const name = h("input", {
    value: draft.path,
    required: true,
    placeholder: "notes/people.md",
    oninput: keep,
  });
  const text = h("textarea", { spellcheck: "false", oninput: keep }, draft.text);
  const summary = h("input", { maxlength: 200 });
  const theirs = h("div", { class: "contents" });
  /** @param {string | null} path */
  const leave = (path) => {
    draftsOfTab.removeItem(key);
    go(at({ file: path }), { replace: true });
  };

  /** A commit of some other file is no conflict, so HEAD is read anew and the versions compared. */
  const save = async () => {
    keep();
    const { path } = draft;
    const now = await read(bot_id, path);
    if (now && !given)
      throw new Refusal("name-taken", t("A file has that path already.", "这个路径已有文件。"));
    const version = now?.version ?? null;
    if (version !== draft.version) {
      draft.version = version;
      const label = h("summary", {}, t("See the file as it is now", "查看文件现在的内容"));
      fill(theirs, now?.text && h("details", {}, label, h("pre", {}, now.text)));
      throw new Refusal(
        "changed-meanwhile",
        t(
          "This file changed while you were writing. Your text is kept; save again to replace the file with it.",
          "你编辑期间文件发生了变化。你的内容仍在；再次保存会用它覆盖文件。",
        ),
      );
    }
    const head = (now ?? (await call("memory.status", { bot_id }))).head ?? "";
    // A text box turns every line end into \n.
    const written = file?.text?.includes("\r\n") ? text.value.replaceAll("\n", "\r\n") : text.value;
    await call("memory.save", {
      bot_id,
      path,
      text: written,
      head,
      version,
      message: summary.value.trim() || null,
    });
    toast(t("Saved and committed.", "已保存并提交。"));
    leave(path);
  };

  const discard = button(t("Discard", "放弃修改"), () => leave(given));
  const made = form(
    { submit: t("Save", "保存"), action: save, beside: discard },
    kept && note(t("This is the text that you had not saved.", "这是你上次未保存的内容。")),
    !given && field(t("Path", "路径"), name),
    field(t("Text", "内容"), text),
    field(t("Summary of the change (optional)", "改动说明（可选）"), summary),
    theirs,
  );
  made.onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    made.requestSubmit();
  };
  return made;
}
