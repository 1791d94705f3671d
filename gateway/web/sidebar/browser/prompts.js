/** What a browser draws outside of the page, and so in no picture: dialogs and a select's list. */
/** @import { BrowserOption, BrowserTab } from "../../protocol.js" */
/** @import { Send } from "../viewer/input-queue.js" */
import { h, kept } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { button, form } from "../../ui/controls.js";

/** @param {BrowserTab} tab @param {Send} send */
export function pageDialog({ url, dialog }, send) {
  const site = URL.canParse(url) ? new URL(url).host : url;
  const title = t(`${site} says`, `${site} 显示`);
  const answer = h("input", { "aria-label": t("Answer", "回答"), autocomplete: "off" });
  const action = () => send({ type: "dialog", accept: true, text: answer.value });
  const cancel = button(t("Cancel", "取消"), () => send({ type: "dialog", accept: false }));
  const prompt = h(
    "div",
    { class: "prompt card", role: "alertdialog", "aria-label": title },
    form(
      { submit: t("OK", "确定"), action, beside: dialog?.kind !== "alert" && cancel },
      h("strong", { class: "prose" }, title),
      h("p", { class: "prose", dir: "auto" }, dialog?.message),
      dialog?.kind === "prompt" && answer,
    ),
  );
  return kept(prompt, url, dialog?.kind, dialog?.message);
}

/** @param {BrowserOption[]} options @param {Send} send @param {() => void} close */
export function optionList(options, send, close) {
  const title = t("Choose from the page's list", "从页面的列表中选择");
  const listed = options.map(({ label, selected, disabled }) =>
    h("option", { selected, disabled }, label),
  );
  const action = () => {
    if (list.selectedIndex >= 0) send({ type: "choose", index: list.selectedIndex });
    close();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (!["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    (event.key === "Enter" ? action : close)();
  };
  const size = Math.max(2, Math.min(options.length, 10));
  const list = h("select", { size, "aria-label": title, onkeydown, ondblclick: action }, listed);
  const beside = button(t("Cancel", "取消"), close);
  return h(
    "div",
    { class: "prompt card" },
    form({ submit: t("Choose", "选择"), action, beside }, h("strong", {}, title), list),
  );
}
