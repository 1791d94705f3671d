/** @import { Schedule } from "../protocol.js" */
/** @import { Subject } from "./channel-sidebar.js" */
import { forWhom } from "../audiences/wording.js";
import { entryOf } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { counted, moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Pages } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { roster } from "../core/team.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { liveList } from "../ui/live-list.js";
import { confirm, menuFor } from "../ui/overlays.js";
import { empty } from "../ui/states.js";
import { dotted, tag } from "../ui/text.js";
import { entry, part } from "./parts.js";
import { DAYS, dailyOf, openSchedule } from "./schedule-form.js";
import { duration } from "./wording.js";

const TITLE_CHARACTERS = 40;

/** @type {(subject: Subject) => HTMLElement} */
export const schedulesTab = component("schedules-tab", (self, life, subject) => {
  const pages = new Pages(
    life,
    (cursor) => call("schedule.list", { bot_id: subject.botId, cursor }),
    ["schedules"],
  );
  const schedules = () => pages.now.data?.flatMap((page) => page.schedules) ?? [];
  const list = liveList(life, pages, {
    label: t("Schedules", "日程"),
    follows: [roster],
    rows: () =>
      schedules().map((schedule) => {
        const channel = entryOf(schedule.channel_id);
        return { schedule, group: channel?.kind === "group" && channel.name };
      }),
    keyOf: ({ schedule }) => schedule.schedule_id,
    build: (row) => scheduleRow(subject, row),
    none: empty(
      t("Nothing is scheduled.", "还没有日程。"),
      t(
        "A schedule wakes the bot with a task, once or again and again.",
        "日程会按时唤醒 Bot 去做一件事，可以只做一次，也可以重复。",
      ),
    ),
  });
  const taken = () => schedules().map((schedule) => schedule.name);
  const add = button(
    [icon("plus"), t("Add a schedule", "添加日程")],
    () => openSchedule(subject, taken),
    { class: "quiet" },
  );
  fill(self, part(t("Soonest first", "按时间先后"), add, list));
});

/** @param {Subject} subject @param {{schedule: Schedule, group: string | false}} row */
function scheduleRow(subject, { schedule, group }) {
  const { schedule_id, text, paused, next_at: next, fired, missed } = schedule;
  const isNamed = schedule.name !== schedule_id;
  const name = isNamed
    ? schedule.name
    : text.length > TITLE_CHARACTERS
      ? `${[...text].slice(0, TITLE_CHARACTERS).join("")}…`
      : text;
  const over = !paused && next === null;
  const neverRan = over && (schedule.last_fired_at ?? -1) < (schedule.at ?? 0);
  const pause = {
    label: paused ? t("Resume", "恢复") : t("Pause", "暂停"),
    action: () => call("schedule.pause", { schedule_id, paused: !paused }),
  };
  const remove = () =>
    confirm(t("Delete this schedule?", "删除这个日程？"), name, t("Delete", "删除"), () =>
      call("schedule.delete", { schedule_id }),
    );
  return entry({
    lead: icon(paused ? "pause" : over && !neverRan ? "check" : "clock"),
    title: name,
    tags: [
      paused && tag(t("Paused", "已暂停"), "warn"),
      over && (neverRan ? tag(t("Missed", "已错过"), "warn") : tag(t("Over", "已结束"))),
    ],
    lines: [
      forWhom(schedule.audience_id),
      text !== name && h("span", { class: "excerpt", dir: "auto", title: text }, text),
      !!next && t(`Next: ${moment(next)}`, `下一次：${moment(next)}`),
      rhythm(schedule),
      dotted(
        schedule.editor === "bot" && t("Set by the bot", "由 Bot 设置"),
        group && t(`Answers in ${group}`, `在 ${group} 中回复`),
        fired && t("Ran ", "已执行 ") + counted(fired, "time", "次"),
        !neverRan && missed && t(`${missed} missed`, `错过 ${missed} 次`),
      ),
    ],
    actions: menuFor(name, [
      { label: t("Edit", "编辑"), action: () => openSchedule(subject, () => [], schedule) },
      !over && pause,
      { label: t("Delete", "删除"), action: remove, danger: true },
    ]),
  });
}

/** @param {Schedule} schedule */
function rhythm({ cron, every_seconds: every, time_zone: zone }) {
  if (every) return t(`Every ${duration(every).replace(/^1 /, "")}`, `每 ${duration(every)}`);
  if (!cron) return t("Once", "一次");
  const daily = dailyOf(cron);
  if (!daily) return `${cron} (${zone})`;
  return `${DAYS[daily.days]}${t(" at ", " ")}${daily.clock} (${zone})`;
}
