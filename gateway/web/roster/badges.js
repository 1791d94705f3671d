import { h } from "../core/dom.js";
import { t } from "../core/language.js";

/** @param {number} count @param {string} meaning @param {{urgent?: boolean, sign?: string}} [look] */
export function badge(count, meaning, { urgent = false, sign = "" } = {}) {
  const text = sign || (count > 99 ? "99+" : count);
  const props = { class: urgent ? "badge urgent" : "badge", role: "img" };
  return count > 0 && h("span", { ...props, "aria-label": meaning, title: meaning }, text);
}

/** @param {number} unread @param {number} mentions */
export function unreadBadges(unread, mentions) {
  const mentioned = t(`${mentions} for you`, `${mentions} 条提到你`);
  return [
    badge(mentions, mentioned, { urgent: true, sign: "@" }),
    badge(unread, t(`${unread} unread`, `${unread} 条未读`)),
  ];
}
