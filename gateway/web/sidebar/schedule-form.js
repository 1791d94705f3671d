/** @import { Subject } from "./channel-sidebar.js" */

import { entryOf } from "../chat/names.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { botOf, settings } from "../core/team.js";
import { field, select, sideBySide } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { UNIT_SECONDS } from "./wording.js";

/** @param {Subject} subject @param {() => string[]} taken Names in use: the host would replace that schedule. */
export function openSchedule({ botId, channelId }, taken) {
  const text = h("textarea", { rows: 3, required: true });
  const name = h("input", { maxlength: 80 });
  const time = h("input", { type: "datetime-local", required: true });
  const amount = h("input", { type: "number", required: true, min: 1, value: 1 });
  const units = { minute: t("minutes", "分钟"), hour: t("hours", "小时"), day: t("days", "天") };
  const unit = select(Object.entries(units), "hour");
  const cron = h("input", { required: true, value: "0 9 * * 1-5", spellcheck: "false" });
  const own = settings.now.data?.time_zone || Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone")])];
  const zone = select(
    zones.map((each) => [each, each]),
    own,
  );
  const zoneField = field(t("Time zone", "时区"), zone);
  const cronHint = t(
    "Minute, hour, day, month and weekday. 0 9 * * 1-5 is 09:00 on weekdays. @daily works too.",
    "依次为分、时、日、月、星期。0 9 * * 1-5 表示工作日 09:00。也可以写 @daily。",
  );
  const size = () => UNIT_SECONDS[/** @type {keyof typeof units} */ (unit.value)];
  /** @type {Record<string, {label: string, fields: HTMLElement[], read: () => object}>} */
  const kinds = {
    once: {
      label: t("Once", "一次"),
      fields: [field(t("Date and time", "日期和时间"), time), zoneField],
      read: () => ({ at: time.value }),
    },
    every: {
      label: t("At an interval", "按固定间隔"),
      fields: [sideBySide(field(t("Every", "每隔"), amount), field(t("Unit", "单位"), unit))],
      read: () => ({ every_seconds: amount.valueAsNumber * size() }),
    },
    cron: {
      label: t("By the calendar (cron)", "按日历（cron）"),
      fields: [field(t("Cron expression", "Cron 表达式"), cron, cronHint), zoneField],
      read: () => ({ cron: cron.value }),
    },
  };
  const timing = h("div", { class: "stack" }, kinds.once.fields);
  const onchange = () => fill(timing, kinds[kind.value].fields);
  const kind = select(
    Object.entries(kinds).map(([key, { label }]) => [key, label]),
    "once",
    { onchange },
  );
  const action = () => {
    if (taken().includes(name.value.trim())) {
      throw new Refusal("name-taken", t("A schedule has that name already.", "已有同名的日程。"));
    }
    return call("schedule.create", {
      bot_id: botId,
      channel_id: entryOf(channelId)?.kind === "group" ? channelId : null,
      text: text.value,
      name: name.value.trim() || null,
      time_zone: zone.value,
      ...kinds[kind.value].read(),
    });
  };
  const who = botOf(botId)?.name;
  openForm(
    { title: t(`A schedule for ${who}`, `${who} 的日程`), submit: t("Add", "添加"), action },
    field(t("What to do", "要做什么"), text),
    field(t("When", "何时"), kind),
    timing,
    field(t("Name (optional)", "名称（可选）"), name),
  );
}
