/** The scrolling conversation. It asks the feed for more as the reader nears either end. */
/** @import { ChannelDetail } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
/** @import { Row } from "./rows.js" */
import { assign, component, fill, h } from "../core/dom.js";
import { compact } from "../core/format.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { route } from "../core/route.js";
import { botOf, bots, roster } from "../core/team.js";
import { avatar, groupAvatar } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { rosterOpen } from "../ui/page.js";
import { failure, loading } from "../ui/states.js";
import { draftRow, messageRow, sendRow } from "./message-row.js";
import { needRow } from "./needs.js";
import { noticeRow } from "./notice-row.js";
import { Reading } from "./reading.js";
import { rowsOf } from "./rows.js";
import { ScrollAnchor } from "./scroll-anchor.js";
import { followSentToBots, sentRow } from "./sent-to-bots.js";

/** @type {(chat: Chat) => HTMLElement} */
export const timeline = component("chat-timeline", (self, life, chat) => {
  const { feed, detail, needs, unsent } = chat;
  const start = h("div", { class: "start" }, loading());
  const list = h("div", { class: "rows" });
  const scroller = h(
    "div",
    { class: "scroller", role: "log", "aria-label": t("Timeline", "聊天记录"), tabindex: 0 },
    start,
    list,
  );
  const problem = h("div", { class: "feed-problem" });
  const latestLabel = h("span");
  const toEnd = () => {
    scroller.focus();
    return chat.jump();
  };
  const toLatest = button([icon("down"), latestLabel], toEnd, { class: "to-latest", hidden: true });
  fill(self, problem, scroller, toLatest);

  const { botId } = introOf(detail.now);
  const toBots = botId ? followSentToBots(life, feed, botId) : undefined;
  const reading = new Reading(feed, self);
  let shown = feed.now;
  let showsEnd = false;
  /** @type {typeof shown.landing} */
  let landed;

  const moved = () => {
    if (!landed) return;
    feed.following = place.pinned;
    // A screen reader is told of new messages, but not of each page of old ones.
    assign(scroller, { "aria-live": place.pinned && feed.atEnd ? "polite" : "off" });
    const last = Number(place.lastSeen()?.dataset.revision ?? 0);
    reading.saw(Number(place.firstSeen()?.dataset.revision ?? last), last);
    const count = reading.unseen;
    toLatest.hidden = feed.atEnd && (place.pinned || (place.nearBottom && count <= 0));
    const news = count > 0 ? t(`${compact(count)} new · `, `${compact(count)} 条新消息 · `) : "";
    latestLabel.textContent = news + t("Jump to latest", "跳到最新");
    if (place.nearTop && !feed.atStart) feed.extend("older");
    else if (place.nearBottom && !feed.atEnd) feed.extend("newer");
  };
  const place = new ScrollAnchor(life, scroller, list, { mayPin: () => showsEnd, moved });

  const draw = () => {
    const { messages, landing } = feed.now;
    const rows = rowsOf({
      messages,
      atEnd: feed.atEnd,
      firstUnread: reading.firstUnread,
      members: detail.now.members,
      needs: needs.now.data ?? [],
      drafts: feed.drafts.now,
      sends: unsent.sends.now,
      toBots: toBots?.now.data?.sent ?? [],
    });
    const heading = feed.atStart ? [introOf(detail.now)] : [null];
    reconcile(
      start,
      heading,
      () => "start",
      (intro) => (intro ? beginning(intro) : loading()),
    );
    reconcile(
      list,
      rows,
      (row) => row.key,
      (row) => build(chat, row),
    );
    showsEnd = feed.atEnd;
    list.querySelector(":scope > .target")?.classList.remove("target");
    if (landing?.messageId) place.row(landing.messageId)?.classList.add("target");
  };

  const land = () => {
    const { messageId, unread } = landed ?? {};
    const target = messageId ? place.row(messageId) : null;

    target?.focus({ preventScroll: true });
    place.show(
      target ?? (unread ? list.querySelector(".divider.unread") : null),
      target ? 0.3 : 0.1,
    );
  };

  const render = () => {
    const { landing, error, head } = feed.now;
    if (error !== shown.error || !problem.firstChild) {
      fill(problem, !!error && failure(error, () => feed.resume()));
    }
    const missed = head > shown.head && !(place.pinned && reading.watched);
    shown = feed.now;
    start.hidden = !landing && !!error;
    if (!landing) return;
    if (unsent.sends.now.some((send) => !send.problem)) reading.firstUnread = 0;
    else if (!landed || missed) reading.divide();
    place.keepThrough(draw);
    if (landing !== landed) {
      landed = landing;
      reading.land(!!landing.messageId);
      land();
    }
    moved();
  };
  let due = false;
  const renderSoon = () => {
    if (due) return;
    due = true;
    queueMicrotask(() => {
      due = false;
      if (!life.aborted) render();
    });
  };
  for (const source of [feed, feed.drafts, detail, needs, unsent.sends, bots, roster, toBots]) {
    source?.watch(life, renderSoon);
  }
  for (const source of [feed.read, route, rosterOpen]) {
    source.watch(life, () => queueMicrotask(moved));
  }
  document.addEventListener("visibilitychange", moved, { signal: life });
});

/** @param {Chat} chat @param {Row} row */
function build(chat, row) {
  switch (row.kind) {
    case "message":
      return messageRow(chat, row);
    case "notice":
      return noticeRow(chat, row);
    case "send":
      return sendRow(chat, row);
    case "draft":
      return draftRow(row);
    case "sent":
      return sentRow(row, chat.feed.channelId);
    case "need":
      return needRow(row.item);
    case "day":
      return h("p", { class: "divider" }, row.name);
    case "unread":
      return h("p", { class: "divider unread" }, t("New", "新消息"));
  }
}

/** @param {ChannelDetail} detail */
function introOf({ channel: { channel_id, kind, name }, members }) {
  const botId = kind === "dm" ? members.find((member) => member.kind === "bot")?.id : undefined;
  const hint = {
    dm: t("Ask a question, or hand over some work.", "问个问题，或者交代一件事。"),
    group: t("Type @ to bring a bot in.", "输入 @ 即可叫上某个 Bot。"),
    external: t("What the bots heard and said there.", "Bot 在那里收到和发出的消息。"),
    "bot-dm": t("What these two bots say to each other.", "这两个 Bot 之间的对话。"),
  }[kind];
  const groupId = kind === "group" && channel_id;
  return { botId, groupId, name, hint: (botId && botOf(botId)?.description) || hint };
}

/** @param {ReturnType<typeof introOf>} intro */
function beginning({ botId, groupId, name, hint }) {
  return h(
    "div",
    { class: "beginning prose" },
    botId && avatar({ botId, size: 56, live: false }),
    groupId && groupAvatar({ channelId: groupId, size: 56 }),
    h("p", { class: "name", dir: "auto" }, name),
    h("p", { class: "muted" }, hint),
  );
}
