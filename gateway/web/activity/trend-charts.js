/** Messages and Memory commits over a period. */
/** @import { MessageCount } from "../protocol.js" */
/** @import { Series } from "./chart.js" */
import { botName, channelName } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { botOf, bots, roster } from "../core/team.js";
import { shown } from "../ui/states.js";
import { chart } from "./chart.js";
import { dayLabel } from "./period.js";
import { liveStatistics } from "./statistics.js";

/** @type {Series[]} */
const AUTHORS = [
  { name: t("Bots", "Bot"), tone: "main" },
  { name: t("People", "人"), tone: "second" },
];
/** @type {Series[]} */
const COMMITS = [{ name: t("Commits", "提交"), tone: "main" }];

/** @param {MessageCount} count */
const byAuthor = ({ by_bots = 0, by_people = 0 }) => [by_bots, by_people];

/** @type {(props: {days: number}) => HTMLElement} */
export const trendCharts = component("trend-charts", (self, life, period) => {
  const trends = liveStatistics(life, () => call("overview.trends", period));
  const quiet = t("Nothing was said in this period.", "这段时间没有消息。");
  const still = t("No Memory changed in this period.", "这段时间记忆没有变化。");
  const charts = [
    chart(t("Messages by day", "每日消息"), "columns", quiet),
    chart(t("Messages by conversation", "各对话的消息"), "bars", quiet),
    chart(t("Memory commits by day", "每日记忆提交"), "columns", still),
    chart(t("Memory commits by bot", "各 Bot 的记忆提交"), "bars", still),
  ];
  const [messagesByDay, byChannel, commitsByDay, byBot] = charts;
  const all = h(
    "div",
    { class: "charts" },
    charts.map((each) => each.element),
  );

  const render = () => {
    if (!trends.now.data) return all;
    const { days, messages, commits } = trends.now.data;
    messagesByDay.show({
      series: AUTHORS,
      points: days.map((each) => ({ label: dayLabel(each.day), values: byAuthor(each.messages) })),
    });
    byChannel.show({
      series: AUTHORS,
      points: Object.entries(messages).map(([id, count]) => ({
        label: channelName(id),
        values: byAuthor(count),
        href: href(["channel", id]),
      })),
    });
    const note = Object.values(commits).includes(null)
      ? t("A Memory that cannot be read is not counted.", "无法读取的记忆未计入。")
      : undefined;
    commitsByDay.show({
      series: COMMITS,
      points: days.map((each) => ({ label: dayLabel(each.day), values: [each.commits] })),
      note,
    });
    byBot.show({
      series: COMMITS,
      points: Object.entries(commits).map(([id, count]) => ({
        label: botName(id),
        values: [count],
        href: href(["channel", botOf(id)?.dm_channel_id ?? id], { side: "memory" }),
      })),
    });
    return all;
  };
  for (const source of [bots, roster]) source.watch(life, render);
  fill(self, shown(life, trends, render));
});
