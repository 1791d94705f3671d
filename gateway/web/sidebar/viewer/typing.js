/** @import { Send } from "./input-queue.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { isComposing, VERBATIM } from "../../ui/typing.js";

const NAMED = /^(Backspace|Tab|Enter|Escape|Page(Up|Down)|End|Home|Arrow\w+|Delete)$/;
const EDITING = /^[acxyz]$/i;
const FUNCTION = /^F([1-9]|1[0-2])$/;

/**
 * A field that passes on all that it gets and keeps nothing. Being a real one, it has an input
 * method, a paste menu and a phone's keyboard. Tab belongs to the page, so Escape is the way out.
 * @param {Send} send @param {() => void} leave @param {boolean} isPage
 */
export function keyField(send, leave, isPage) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const key = isComposing(event) ? null : chord(event, isPage);
    if (!key) return;
    event.preventDefault();
    send({ type: "key", key });
    if (key === "Escape") leave();
  };
  const flush = () => {
    const text = field.value;
    field.value = "";
    if (text) send({ type: "text", text });
  };
  /** @param {ClipboardEvent} event */
  const onpaste = (event) => {
    event.preventDefault();
    const text = event.clipboardData?.getData("text/plain");
    if (text) send({ type: "text", text });
  };
  const label = isPage
    ? t("Type into the page", "向页面输入")
    : t("Type on the desktop", "向桌面输入");
  const field = h("input", {
    class: "keys",
    "aria-label": label,
    placeholder: label,
    ...VERBATIM,
    onkeydown,
    onpaste,
    oninput: (/** @type {InputEvent} */ event) => event.isComposing || flush(),
    oncompositionend: flush,
  });
  return field;
}

/**
 * Null for what is left to this browser: paste, and for a page its own shortcuts too.
 * @param {KeyboardEvent} event @param {boolean} isPage
 */
function chord(event, isPage) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const commands = metaKey || (ctrlKey && !altKey); // Windows reports AltGr as Control and Alt.
  if (!NAMED.test(key) && (isPage || !FUNCTION.test(key))) {
    if ([...key].length !== 1) return null;
    if (!commands) return key;
    if (isPage ? !EDITING.test(key) : /v/i.test(key)) return null;
  }
  const held = [commands && "Control", altKey && "Alt", shiftKey && "Shift"];
  return [...held.filter(Boolean), key].join("+");
}
