import { t } from "../core/language.js";
import { toast } from "./toast.js";

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast(t("Copied", "已复制"));
  } catch {
    toast(t("The browser does not allow copying here.", "浏览器不允许在这里复制。"), "bad");
  }
}
