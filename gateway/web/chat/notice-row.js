/** What the Host says in its own voice. It looks like nothing that a bot could write. */
/** @import { ApprovalState, Message, Notice } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
/** @import { NoticeRow } from "./rows.js" */
/** @import { Tag } from "../ui/text.js" */
import { viaMark } from "../audiences/wording.js";
import { component, fill, h } from "../core/dom.js";
import { language, t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { botOf, bots } from "../core/team.js";
import { button } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { icon } from "../ui/icon.js";
import { markdown } from "../ui/markdown.js";
import { tag } from "../ui/text.js";
import { offerActions } from "./message-actions.js";
import { stamp } from "./message-row.js";
import { inChinese, linksOf } from "./notice-wording.js";

const ORDINARY =
  /^(member-|group-|approval$|question$|(grant|search|secret)-request$|browser-sign-in$)/;
const QUOTING = /^(approval|question|(grant|search|secret)-request|browser-sign-in|unsent-text)$/;
const HOW_TO_ANSWER = /\n\nAnswer (with|in) `botharness .*$/;
const RETRIED = /^(model-(unavailable|unreachable|rejected)|step-limit)$/;

/** @type {Record<ApprovalState, Tag | null>} */
export const VERDICTS = {
  pending: null,
  allowed: [t("Allowed", "已允许"), "good"],
  denied: [t("Denied", "已拒绝"), "bad"],
  expired: [t("Expired", "已过期")],
  cancelled: [t("Never ran", "未执行")],
};

export const BY_RESTART = t("The host restarted before you answered", "你答复之前，主机已重启");

/** While its card is `open`, the card says it all. @param {Chat} chat @param {NoticeRow} row */
export function noticeRow(chat, { message, open, last }) {
  const { notice = null } = message;
  const { code = "", item_id: itemId } = notice ?? {};
  const bot = botOf(notice?.bot_id ?? chat.feed.channelId);
  const ordinary = ORDINARY.test(code);
  const links = !open && notice && bot ? linksOf(notice, bot) : [];
  const again = last && !open && bot && RETRIED.test(code) && tryAgain(bot.bot_id);
  const element = h(
    "article",
    { class: ordinary ? "said notice" : "said notice trouble", tabindex: -1 },
    icon(ordinary ? "info" : "warning"),
    h(
      "div",
      { class: "content" },
      h("span", { class: "unseen" }, t("Notice: ", "通知：")),
      message.via && !open && viaMark(message.via),
      open ? h("p", {}, t("Waiting for you", "等你处理")) : worded(message, bot?.name ?? "Bot"),
      code === "approval" && !open && itemId && verdict(itemId),
      (again || links.length > 0) && h("div", { class: "row wrap remedies" }, again, links),
      stamp(message.sent_at),
    ),
  );
  return offerActions(element, chat, message);
}

/** What it quotes is shown whole, in either language. @param {Message} message @param {string} bot */
export function worded({ notice, text }, bot) {
  const quotes = QUOTING.test(notice?.code ?? "");
  const english = notice && quotes ? withoutHowToAnswer(notice, text) : withoutCommands(text);
  const lead = language === "zh" && notice && inChinese(notice, bot);
  if (!lead) return markdown(english);
  if (quotes) return [h("p", {}, lead), markdown(english.split("\n\n").slice(1).join("\n\n"))];
  const original = h("div", { lang: "en" }, markdown(english));
  return [h("p", {}, lead), h("details", { class: "small" }, h("summary", {}, "详情"), original)];
}

/** @param {Notice} notice @param {string} text */
const withoutHowToAnswer = ({ code }, text) =>
  /^approval$|-request$/.test(code) ? text.replace(HOW_TO_ANSWER, "") : text;

/** A paused bot has a card of its own for this. @type {(botId: string) => HTMLElement} */
const tryAgain = component("try-again", (self, life, bot_id) => {
  fill(
    self,
    button(t("Try again", "重试"), () => call("bot.resume", { bot_id })),
  );
  bots.watch(life, () => {
    self.hidden = !!botOf(bot_id)?.paused;
  });
});

/** @type {(itemId: string) => HTMLElement} */
const verdict = component("approval-verdict", (self, life, item_id) => {
  const decided = new AbortController();
  const until = AbortSignal.any([life, decided.signal]);
  const approval = new Resource(until, () => call("approval.get", { item_id }), ["human-inbox"]);
  approval.watch(until, ({ data }) => {
    const shown = data && VERDICTS[data.state];
    if (!shown) return;
    fill(self, tag(...shown), data.decided_by === "restart" && ` ${BY_RESTART}`);
    decided.abort();
  });
});
