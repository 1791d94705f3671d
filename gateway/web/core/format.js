/** Numbers and times for people. Times come from the host as Unix seconds. */
import { locale, t } from "./language.js";

const clock = new Intl.DateTimeFormat(locale, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const compactly = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} seconds */
export const timeOfDay = (seconds) => clock.format(seconds * 1000);

/** @param {number} seconds */
export function dayName(seconds) {
  const day = new Date(seconds * 1000).toDateString();
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  if (day === new Date().toDateString()) return t("Today", "今天");
  if (day === yesterday.toDateString()) return t("Yesterday", "昨天");
  return calendar.format(seconds * 1000);
}

/** @param {number} seconds */
export const moment = (seconds) => `${dayName(seconds)} ${timeOfDay(seconds)}`;

/** @param {number} count */
export const compact = (count) => compactly.format(count);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB"][power]}`;
}

/** @param {string[]} names */
export const inARow = (names) => names.join(t(", ", "、"));

/** Markdown as one line of plain text, without its loudest marks. @param {string} text */
export const unmarked = (text) =>
  text
    .replace(/(?<![\w)])\*\*|\*\*(?!\d)|`+|^(#+|>) /gm, "")
    .replace(/\s+/g, " ")
    .trim();

/** @param {number} count @param {string} english In the singular. @param {string} chinese With its measure word. */
export function counted(count, english, chinese) {
  return t(
    `${count.toLocaleString(locale)} ${english}${count === 1 ? "" : "s"}`,
    `${count} ${chinese}`,
  );
}
