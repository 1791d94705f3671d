/** What the boxes that are typed into share. */

/**
 * Whether a key belongs to an input method. Safari ends the composition before it sends the Enter
 * that confirmed it.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** @param {HTMLTextAreaElement} box */
export function fitHeight(box) {
  if (CSS.supports("field-sizing", "content")) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

/** On a phone the keyboard would cover what the Human came to read. @param {HTMLElement} box */
export function offerFocus(box) {
  if (matchMedia("(pointer: fine)").matches) box.focus({ preventScroll: true });
}

/** For a field whose text no keyboard should correct or learn. */
export const VERBATIM = {
  autocapitalize: "off",
  autocomplete: "off",
  autocorrect: "off",
  spellcheck: "false",
  dir: "ltr",
};
