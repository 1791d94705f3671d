/** @import { Value } from "../core/value.js" */

/**
 * Makes a box show a stored text and follow its changes, except while it holds an edit.
 * @template T
 * @param {AbortSignal} life
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 * @param {Value<T>} source
 * @param {(value: T) => string} textOf
 * @returns {() => string | undefined} The edit, if any. Saving only that undoes nobody else's.
 */
export function storedText(life, box, source, textOf) {
  let unedited = box.value;
  source.watch(life, (value) => {
    const text = textOf(value);
    if (box.value !== unedited && box.value.trim() !== text.trim()) return;
    if (box.value !== text) box.value = text;
    unedited = box.value;
  });
  return () => (box.value === unedited ? undefined : box.value);
}
