/** What has reached a bot, and how far it has come with each. */
/** @import { AdmissionState, InboxItem, Lane, Repair } from "../protocol.js" */
/** @import { Subject } from "./channel-sidebar.js" */
/** @import { Tag } from "../ui/text.js" */
import { forWhom } from "../audiences/wording.js";
import { entryOf, nameOf } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Pages } from "../core/resource.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots, roster } from "../core/team.js";
import { button, select } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { empty } from "../ui/states.js";
import { dotted, tag } from "../ui/text.js";
import { asked, at, chosen, routed, whileHere } from "./location.js";
import { entry } from "./parts.js";
import { SOURCES } from "./wording.js";

/** @type {Record<AdmissionState, Tag>} */
const STATES = {
  pending: [t("Waiting", "等待中")],
  observed: [t("Working on it", "处理中"), "accent"],
  handled: [t("Done", "已处理"), "good"],
  deferred: [t("Put off", "已推迟")],
  retryable: [t("Did not finish", "未完成"), "warn"],
  "needs-repair": [t("Needs you", "需要你处理"), "bad"],
  ignored: [t("Set aside", "已跳过")],
};
const FILTERS = { "": [t("Everything", "全部")], ...STATES };

/** @type {Partial<Record<Lane | AdmissionState, string>>} */
const REASONS = {
  digest: t("It comes with the next digest.", "将随下一次汇总送达。"),
  ride: t("It comes along with the next turn.", "将随下一轮一并送达。"),
  context: t(
    "It comes along when that conversation next wakes the bot.",
    "下次因这个对话被唤醒时一并送达。",
  ),
  silent: t("The bot sees it only if it looks.", "只有 Bot 主动查看才会看到。"),
  held: t("A long chain of bot messages was stopped here.", "Bot 之间的连续对话在此被暂停。"),
  retryable: t(
    "The turn failed. The next one takes it up again.",
    "这一轮失败了，下一轮会继续处理。",
  ),
  "needs-repair": t(
    "A restart cut off an action, which may have happened. Check before you retry.",
    "重启打断了一个操作，它可能已经生效。请先确认再重试。",
  ),
};

/** @type {(subject: Subject) => HTMLElement} */
export const botInbox = component("bot-inbox", (self, life, subject) => {
  const onchange = () => go(at({ state: filter.value }));
  const filter = select(
    Object.entries(FILTERS).map(([state, [name]]) => [state, name]),
    "",
    { "aria-label": t("Show", "显示"), onchange },
  );
  whileHere(life, () => {
    filter.value = chosen("state", FILTERS);
  });
  fill(
    self,
    h("div", {}, filter),
    routed(life, ["state"], () => items(subject)),
  );
});

/** @type {(subject: Subject) => HTMLElement} */
const items = component("bot-inbox-items", (self, life, subject) => {
  const state = chosen("state", FILTERS) || null;
  const pages = new Pages(
    life,
    (cursor) => call("inbox.list", { bot_id: subject.botId, state, cursor, limit: 30 }),
    ["human-inbox", "schedules", "memory"],
  );
  const list = liveList(life, pages, {
    label: t("Inbox", "收件箱"),
    follows: [bots, roster],
    rows: (all) =>
      all
        .flatMap((page) => page.items)
        .map((item) => {
          const channel = entryOf(item.channel_id);
          const place = channel?.kind !== "dm" && channel?.name;
          return { item, author: nameOf(item.author), place, reachable: !!channel };
        }),
    keyOf: ({ item }) => item.source_event_id,
    build: (row) => itemRow(subject, row),
    none: state
      ? empty(t("Nothing is in this state.", "没有这种状态的内容。"))
      : empty(t("Nothing has reached this bot yet.", "这个 Bot 还没有收到任何内容。")),
  });
  fill(self, list);
});

/** @param {Subject} subject @param {{item: InboxItem, author: string, place?: string | false, reachable: boolean}} row */
function itemRow({ botId, channelId }, { item, author, place, reachable }) {
  const { state, lane, message_id: message, session_id: session, source_event_id } = item;
  /** @param {Repair} action */
  const repair = (action) => () => call("inbox.repair", { bot_id: botId, source_event_id, action });
  // Where the sidebar covers the conversation, it has to make way for the message.
  const beside =
    item.channel_id === channelId && !document.querySelector("chat-conversation [inert]");
  const target = beside
    ? at({ message, state: asked("state") })
    : href(["channel", item.channel_id], { message });
  const steps = session && at({ side: "sessions", session });
  const source = SOURCES[item.source_class];
  return entry({
    href: message && reachable ? target : undefined,
    title: message ? author : source,
    tags: tag(...STATES[state]),
    lines: [
      forWhom(item.audience_id),
      // The text of a change to the Memory is advice for the model.
      item.source_class !== "memory-change" &&
        h("span", { class: "excerpt", dir: "auto" }, item.excerpt),
      [
        dotted(moment(item.created_at), message && source, place),
        steps && " · ",
        steps && h("a", { href: steps }, t("Session", "会话")),
      ],
      REASONS[state] ?? (lane && REASONS[lane]),
      (state === "needs-repair" || state === "retryable") &&
        h(
          "div",
          { class: "row" },
          button(t("Retry", "重试"), repair("retry")),
          button(t("Drop", "丢弃"), repair("drop")),
        ),
    ],
  });
}
