/** The team at a glance: `#/overview?days=30`. */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { counts } from "../core/team.js";
import { pageBody, section, topBar } from "../ui/page.js";
import { inboxList } from "./inbox-list.js";
import { byPeriod } from "./period.js";
import { busyBots, runningAssignments } from "./right-now.js";
import { trendCharts } from "./trend-charts.js";
import { usageCharts } from "./usage-charts.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("overview-screen", (self, life) => {
  const now = h(
    "div",
    { class: "right-now" },
    section(t("Right now", "此刻"), null, busyBots(life)),
    section(t("Running Assignments", "进行中的任务"), null, runningAssignments(life)),
  );
  /** @param {number} days */
  const charts = (days) =>
    h("div", { class: "stack" }, usageCharts({ days }), trendCharts({ days }));
  const statistics = section(t("Statistics", "统计"), null, byPeriod(life, charts));
  fill(self, topBar(t("Overview", "总览")), pageBody(needs(life), now, statistics));
});
export default screen;

/** It stays after its last card is answered, so that the page does not jump. @param {AbortSignal} life */
function needs(life) {
  const label = t("Needs you", "待处理");
  const whole = section(label, null);
  whole.hidden = true;
  counts.watch(life, ({ data }) => {
    if (!whole.hidden || !data?.needs_action) return;
    whole.hidden = false;
    whole.append(inboxList({ category: "action", label, bot_id: null, channel_id: null }));
  });
  return whole;
}
