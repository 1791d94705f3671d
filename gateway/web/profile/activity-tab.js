/** What a bot has done in its life and in 26 weeks, and what wakes it. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot, BotStatistics, SourceClass } from "../protocol.js" */
import { chart, tiles } from "../activity/chart.js";
import { heatMap } from "../activity/heat-map.js";
import { byPeriod } from "../activity/period.js";
import { exactly } from "../activity/plots.js";
import { liveStatistics } from "../activity/statistics.js";
import { component, fill, h } from "../core/dom.js";
import { compact, dayName } from "../core/format.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { SOURCES } from "../sidebar/wording.js";
import { section } from "../ui/page.js";
import { shown, shownInPlace } from "../ui/states.js";

const MESSAGES = t("Messages sent", "发出的消息");
const TOKENS = t("Tokens", "Token");
const COMMITS = t("Memory commits", "记忆提交");

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function activityTab(life, bot) {
  const { bot_id, created_at } = bot.now;
  const done = liveStatistics(life, () => call("bot.statistics", { bot_id }));
  const made = dayName(created_at);
  return [
    section(
      t("So far", "累计"),
      t(`Created: ${made}`, `创建于${made}`),
      shownInPlace(life, done, cards),
    ),
    section(
      t("What wakes it", "唤醒来源"),
      null,
      byPeriod(life, (days) => wakes({ bot_id, days })),
    ),
  ];
}

/** @param {BotStatistics} done */
function cards(done) {
  const { messages, tokens, commits } = done;
  const sign = done.tokens_estimated ? "≈ " : "";
  return [
    tiles([
      [MESSAGES, compact(messages.total)],
      [TOKENS, sign + compact(tokens.total)],
      [COMMITS, commits ? compact(commits.total) : exactly(null)],
      [t("Assignments", "任务"), compact(done.assignments)],
    ]),
    h(
      "div",
      { class: "charts" },
      heatMap(MESSAGES, done, messages),
      heatMap(TOKENS, done, tokens, sign),
      commits && heatMap(COMMITS, done, commits),
    ),
  ];
}

/** @type {(props: {bot_id: string, days: number}) => HTMLElement} */
const wakes = component("bot-wakes", (self, life, asked) => {
  const woken = liveStatistics(life, () => call("bot.wakes", asked));
  const nothing = t("Nothing woke it in this period.", "这段时间没有被唤醒。");
  const { element, show } = chart(t("Wakes by source", "各来源的唤醒次数"), "bars", nothing);
  const body = shown(life, woken, ({ turns }) => {
    show({
      series: [{ name: t("Wakes", "唤醒次数"), tone: "main" }],
      points: Object.entries(turns).map(([source, count]) => ({
        label: SOURCES[/** @type {SourceClass} */ (source)],
        values: [count],
      })),
      note: t(
        "A turn that two sources asked for counts for both.",
        "由两个来源共同引起的回合，两边各计一次。",
      ),
    });
    return element;
  });
  fill(self, body);
});
