/** @import { BrowserStatus, BrowserTab } from "../../protocol.js" */
import { t } from "../../core/language.js";
import { describePause } from "../viewer/viewer.js";

/** @param {BrowserTab} tab */
export const titleOf = (tab) => tab.title || tab.url || t("New tab", "新标签页");

/** Who has the browser, and what Resume will do. @param {string} bot @param {BrowserStatus} status */
export function describeControl(bot, { access, awaited, sign_in: site }) {
  if (!access.paused) {
    return site ? t(`${bot} asks you to sign in at ${site}`, `${bot} 请你登录 ${site}`) : "";
  }
  return describePause(bot, awaited, t("the browser", "浏览器"));
}

/** What a person types into an address bar, as a URL. @param {string} typed */
export function asUrl(typed) {
  const text = typed.trim();
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text;
  const isLocal = /^(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)/i.test(text);
  return `${isLocal ? "http" : "https"}://${text}`;
}
