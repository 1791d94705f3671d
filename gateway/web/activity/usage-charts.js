/** Tokens over a period, of all bots or of one. What a model did not report is kept apart. */
/** @import { Dimension, Spending, UsageReport, UsageRow } from "../protocol.js" */
/** @import { Point, Series } from "./chart.js" */
import { ACCESS, audienceHref, HOME } from "../audiences/wording.js";
import { botName } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { compact } from "../core/format.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots } from "../core/team.js";
import { shown } from "../ui/states.js";
import { chart, tiles } from "./chart.js";
import { dayLabel, daysUpTo } from "./period.js";
import { exactly } from "./plots.js";
import { liveStatistics } from "./statistics.js";

const MOST_AUDIENCES = 10;
/** @type {Series[]} */
const REPORTED = [
  { name: t("Fresh input", "新输入"), tone: "main" },
  { name: t("Cached input", "缓存命中的输入"), tone: "soft" },
  { name: t("Output", "输出"), tone: "second" },
];
/** @type {Series} */
const ESTIMATED = { name: t("Estimated", "估算"), tone: "guess" };
/** @type {Record<string, string>} */
const ROLES = {
  orchestrator: t("Talking", "对话"),
  assignment: t("Assignments", "任务"),
  subagent: t("Subagents", "子代理"),
  story: t("Stories", "故事"),
};

/** @type {(props: {days: number, botId?: string}) => HTMLElement} */
export const usageCharts = component("usage-charts", (self, life, { days, botId }) => {
  const usage = liveStatistics(life, () => read(days, botId));
  const unused = t("No tokens were used in this period.", "这段时间没有使用 token。");
  const byDay = chart(t("Tokens by day", "每日 token"), "columns", unused);
  const cache = chart(
    t("Cache share by day", "每日缓存命中率"),
    "columns",
    t("Unknown: no model said what it had cached.", "未知：没有模型报告缓存情况。"),
  );
  const byBot = chart(t("Tokens by bot", "各 Bot 的 token"), "bars", unused);
  const byRole = chart(t("Tokens by kind of work", "各类工作的 token"), "bars", unused);
  const byProvider = chart(t("Tokens by provider", "各提供商的 token"), "bars", unused);
  const byModel = chart(t("Tokens by model", "各模型的 token"), "bars", unused);
  const byAudience = chart(t("Tokens by conversation", "各对话的 token"), "bars", unused);
  const totals = h("div", { class: "stack" });
  const drawn = [byDay, cache, botId ? byAudience : byBot, byRole, byModel, byProvider].map(
    (each) => each.element,
  );
  const all = h("div", { class: "stack" }, totals, h("div", { class: "charts" }, drawn));

  const render = () => {
    if (!usage.now.data) return all;
    const { dates, daily, spent, roles, models, providers, audiences } = usage.now.data;
    const series = daily.total.spending.unreported_calls ? [...REPORTED, ESTIMATED] : REPORTED;
    /** @param {string} label @param {UsageRow} [row] @param {string} [link] @returns {Point} */
    const point = (label, row, link) => ({
      label,
      values: split(row?.spending).slice(0, series.length),
      href: link,
    });
    /** @param {string} day */
    const on = (day) => daily.rows.find((row) => row.key.day === day);
    /** @param {UsageRow} row */
    const spender = (row) =>
      row.key.bot_id
        ? point(botName(row.key.bot_id), row, href(["bot", row.key.bot_id, "usage"]))
        : point(ROLES.story, row);
    fill(totals, summary(daily.total));
    byDay.show({ series, points: dates.map((day) => point(dayLabel(day), on(day))) });
    cache.show({
      series: [{ name: t("Served from the cache", "缓存命中"), tone: "main" }],
      points: dates.map((day) => ({
        label: dayLabel(day),
        values: [on(day)?.cache_share ?? null],
      })),
      shares: true,
      note: t("Of the input, where the model said.", "占输入的比例，仅统计有报告的调用。"),
    });
    const note = spent?.truncated ? t("Not all bots are listed.", "未列出全部 Bot。") : undefined;
    byBot.show({ series, points: spent?.rows.map(spender) ?? [], note });
    byRole.show({ series, points: roles.rows.map((row) => point(ROLES[row.key.role], row)) });
    byProvider.show({
      series,
      points: providers.rows.map((row) => point(row.key.provider || t("Built in", "内置"), row)),
    });
    byModel.show({ series, points: models.rows.map((row) => point(row.key.model, row)) });
    byAudience.show({
      series,
      points: audiences.rows.map(({ row, via }) =>
        via
          ? point(
              `${ACCESS[via.access].name}: ${via.conversation}`,
              row,
              audienceHref(botId ?? "", via.audience_id),
            )
          : point(row.key.audience_id === HOME ? t("Yours", "你自己的") : row.key.audience_id, row),
      ),
      note: audiences.more ? t("Not all conversations are listed.", "未列出全部对话。") : undefined,
    });
    return all;
  };
  bots.watch(life, render);
  fill(self, shown(life, usage, render));
});

/** @param {number} days @param {string} [bot_id] */
async function read(days, bot_id) {
  const { until } = await call("usage.get", { bot_id, by: [] });
  const dates = daysUpTo(until, days);
  /** @param {Dimension} dimension */
  const by = (dimension) => call("usage.get", { bot_id, since: dates[0], until, by: [dimension] });
  const [daily, spent, roles, models, providers, audiences] = await Promise.all([
    by("day"),
    bot_id ? null : by("bot_id"),
    by("role"),
    by("model"),
    by("provider"),
    bot_id ? by("audience_id").then(costliest) : { rows: [], more: false },
  ]);
  return { dates, daily, spent, roles, models, providers, audiences };
}

/** The audiences that spent the most, with whose they are. @param {UsageReport} report */
async function costliest({ rows, truncated }) {
  /** @param {UsageRow} row */
  const tokens = ({ spending: { input_tokens = 0, output_tokens = 0, estimated_tokens = 0 } }) =>
    input_tokens + output_tokens + estimated_tokens;
  const first = rows.toSorted((a, b) => tokens(b) - tokens(a)).slice(0, MOST_AUDIENCES);
  const audience_ids = first.map((row) => row.key.audience_id);
  const { audiences } = await call("audience.names", { audience_ids });
  return {
    rows: first.map((row) => ({
      row,
      via: audiences.find((via) => via.audience_id === row.key.audience_id),
    })),
    more: truncated || rows.length > first.length,
  };
}

/** In the order of the series. @param {Spending} [spending] */
function split(spending = {}) {
  const { calls, input_tokens = 0, cache_read_tokens = 0, output_tokens = 0 } = spending;
  const { unreported_calls, estimated_tokens = 0, cache_known_tokens } = spending;
  if (calls && calls === unreported_calls) return [null, null, null, estimated_tokens];
  const cached = calls && !cache_known_tokens ? null : cache_read_tokens;
  return [input_tokens - cache_read_tokens, cached, output_tokens, estimated_tokens];
}

/** @param {UsageRow} total */
function summary({ spending, cache_share }) {
  const { calls = 0, unreported_calls: silent = 0, input_tokens = 0, output_tokens = 0 } = spending;
  /** @param {number} tokens */
  const known = (tokens) => (calls && calls === silent ? exactly(null) : compact(tokens));
  const facts = [
    [t("Input tokens", "输入 token"), known(input_tokens)],
    [t("Output tokens", "输出 token"), known(output_tokens)],
    [t("Cache share", "缓存命中率"), exactly(cache_share, true)],
    [t("Model calls", "模型调用次数"), exactly(calls)],
  ];
  const [count, guess] = [exactly(silent), exactly(spending.estimated_tokens ?? 0)];
  const caveat = t(
    `The model did not report its usage for ${count} of these calls. They are left out above, and estimated at ${guess} tokens.`,
    `其中 ${count} 次调用的模型没有报告用量，未计入上面的 token 数，估算约 ${guess} 个。`,
  );
  return [tiles(facts), silent > 0 && h("p", { class: "muted small" }, caveat)];
}
