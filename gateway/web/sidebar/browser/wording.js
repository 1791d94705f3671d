/** @import { BrowserStatus, BrowserTab } from "../../protocol.js" */
import { t } from "../../core/language.js";

/** @param {BrowserTab} tab */
export const titleOf = (tab) => tab.title || tab.url || t("New tab", "新标签页");

/** Who has the browser, and what Resume will do. @param {string} bot @param {BrowserStatus} status */
export function describeControl(bot, { access, awaited, sign_in: site }) {
  if (!access.paused) {
    return site ? t(`${bot} asks you to sign in at ${site}`, `${bot} 请你登录 ${site}`) : "";
  }
  return awaited
    ? t(
        `Paused. ${bot} is waiting, and goes on when you resume.`,
        `已暂停。${bot} 正在等待，恢复后会继续。`,
      )
    : t(
        `Paused. ${bot} cannot use the browser until you resume.`,
        `已暂停。恢复之前，${bot} 不能使用浏览器。`,
      );
}

/** What a person types into an address bar, as a URL. @param {string} typed */
export function asUrl(typed) {
  const text = typed.trim();
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(text)) return text;
  const isLocal = /^(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)/i.test(text);
  return `${isLocal ? "http" : "https"}://${text}`;
}
