import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { openDialog } from "./overlays.js";
import { note } from "./text.js";
import { toast } from "./toast.js";

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(t("Copied", "已复制"));
  } catch {
    // As on any address without HTTPS but this machine's.
    const box = h("textarea", { readonly: true, rows: 4, "aria-label": t("Text", "文字") });
    box.value = text;
    const why = t(
      "The browser does not let this page copy. It is selected for you.",
      "浏览器不允许此页面复制，已为你选中。",
    );
    openDialog(t("Copy this", "请手动复制"), () => h("div", { class: "stack" }, note(why), box));
    box.focus();
    box.select();
  }
}
