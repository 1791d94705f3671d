/** The controls of a card, and what they ask of the host. */
/** @import { Child } from "../core/dom.js" */
/** @import { HumanItem } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, isGone, Refusal } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { isComposing } from "../ui/typing.js";

/** What was typed into each card. It outlasts the card's element. @type {Map<string, string>} */
const typed = new Map();

/** @param {Pick<HumanItem, "item_id">} item @param {string} action @param {string} [text] */
export async function act({ item_id }, action, text) {
  await call("human_inbox.act", { item_id, action, text }).catch((error) => {
    if (!isGone(error)) throw error;
    throw new Refusal(
      "settled",
      t("This was dealt with already. Nothing was changed.", "这一项已经处理过了，本次没有改动。"),
    );
  });
  typed.delete(item_id);
}

/**
 * The second click of a double click does nothing, since another card may have moved under it.
 * @param {Child} label @param {() => unknown} action @param {string} [look]
 */
export function decision(label, action, look) {
  return button(label, (event) => /** @type {MouseEvent} */ (event).detail > 1 || action(), {
    class: look,
  });
}

/** @param {Pick<HumanItem, "item_id">} item @param {string} action @param {string} label @param {string} [look] */
export const choice = (item, action, label, look) => decision(label, () => act(item, action), look);

/** @param {Child[]} controls */
export const choices = (...controls) => h("div", { class: "row wrap" }, ...controls);

/** The usual parts of a card. @param {import("../core/dom.js").Leaf} subject @param {string | false} advice @param {Child[]} controls */
export function advised(subject, advice, ...controls) {
  return [subject, advice && h("p", { class: "muted" }, advice), choices(...controls)];
}

/**
 * @template {HTMLInputElement | HTMLTextAreaElement} Box
 * @param {HumanItem} item @param {Box} box @param {string} [start]
 */
export function keepingText({ item_id }, box, start = "") {
  box.value = typed.get(item_id) ?? start;
  box.addEventListener("input", () => typed.set(item_id, box.value));
  return box;
}

/** Enter sends its form, and Shift+Enter starts a line. @param {string} label */
export function answerBox(label) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    box.form?.requestSubmit();
  };
  const naming = { "aria-label": label, placeholder: label };
  const box = h("textarea", {
    class: "answer-box",
    rows: 1,
    required: true,
    dir: "auto",
    onkeydown,
    ...naming,
  });
  return box;
}
