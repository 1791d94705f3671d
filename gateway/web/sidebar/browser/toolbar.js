/** The large view's address bar and tabs. */
/** @import { BrowserTab } from "../../protocol.js" */
/** @import { Send } from "../viewer/input-queue.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { button, iconButton } from "../../ui/controls.js";
import { VERBATIM } from "../../ui/typing.js";
import { asUrl, titleOf } from "./wording.js";

/** @param {Send} send @param {() => void} done */
export function addressBar(send, done) {
  const props = { class: "grow", required: true, inputmode: "url", enterkeyhint: "go" };
  const address = h("input", { "aria-label": t("Address", "网址"), ...props, ...VERBATIM });
  address.onfocus = () => address.select();
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    send({ type: "navigate", url: asUrl(address.value) });
    done();
  };
  const bar = h(
    "form",
    { class: "row", onsubmit },
    iconButton("back", t("Back", "后退"), () => send({ type: "tab", action: "back" })),
    iconButton("forward", t("Forward", "前进"), () => send({ type: "tab", action: "forward" })),
    iconButton("reload", t("Reload", "刷新"), () => send({ type: "tab", action: "reload" })),
    address,
  );
  return { bar, address };
}

/** @param {BrowserTab} tab @param {Send} send */
export function tabButtons(tab, send) {
  const title = titleOf(tab);
  const name = h("span", { class: "clip", dir: "auto" }, title);
  const props = { class: "quiet", "aria-pressed": tab.current };
  return h(
    "div",
    { class: "row" },
    button(name, () => send({ type: "tab", action: "select" }), props),
    iconButton("close", t(`Close ${title}`, `关闭 ${title}`), () =>
      send({ type: "tab", action: "close" }),
    ),
  );
}
