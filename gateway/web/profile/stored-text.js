/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { keptDraft } from "../core/drafts.js";
import { t } from "../core/language.js";
import { button } from "../ui/controls.js";

/**
 * Makes a box show a stored text and follow its changes, except while it holds an edit. The edit
 * stays in the browser until the stored text equals it.
 * @template T
 * @param {AbortSignal} life
 * @param {string} key Names the text in this browser.
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 * @param {Value<T>} source
 * @param {(value: T) => string} textOf
 * @returns {Value<string | null>} The edit, if any. Saving only that undoes nobody else's.
 */
export function storedText(life, key, box, source, textOf) {
  const edit = keptDraft(`typed:${key}`, /** @type {string | null} */ (null));
  // A text box turns every line end into \n.
  const stored = () => textOf(source.now).replace(/\r\n?/g, "\n");
  const show = () => {
    const text = edit.now ?? stored();
    if (box.value !== text) box.value = text;
  };
  box.addEventListener("input", () => edit.set(box.value === stored() ? null : box.value));
  source.watch(life, () => {
    if (edit.now?.trim() === stored().trim()) edit.set(null);
    show();
  });
  edit.watch(life, show);
  return edit;
}

/** For beside Save, since an edit may be from days ago. @param {AbortSignal} life @param {Value<string | null>[]} edits */
export function unsaved(life, ...edits) {
  const discard = button(t("Discard changes", "放弃修改"), () => {
    for (const edit of edits) edit.set(null);
  });
  const status = h("span", { class: "muted small" }, t("Not saved yet", "尚未保存"));
  const render = () => {
    discard.hidden = status.hidden = edits.every((edit) => edit.now === null);
  };
  for (const edit of edits) edit.watch(life, render);
  return [discard, status];
}
