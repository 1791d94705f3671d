/** The host's terms, in the words that more than one tab uses for them. */
/** @import { SourceClass } from "../protocol.js" */
import { locale, t } from "../core/language.js";

/** @type {Record<SourceClass, string>} */
export const SOURCES = {
  "human-dm": t("Direct from you", "你的私聊"),
  "bot-dm": t("Direct from a bot", "其他 Bot 的私聊"),
  "group-mention": t("Mention in a group", "群里的提及"),
  "group-ordinary": t("Group talk", "群里的普通消息"),
  "external-dm": t("Direct on a platform", "平台上的私聊"),
  "external-mention": t("Mention on a platform", "平台上的提及"),
  "external-alert": t("Alert from a webhook", "Webhook 通知"),
  "assignment-report": t("Assignment report", "任务汇报"),
  "assignment-lifecycle": t("Assignment ended", "任务结束"),
  "assignment-capacity": t("Room for an Assignment", "任务有空位"),
  "group-invite": t("Invitation", "入群邀请"),
  "group-join-request": t("Request to join", "入群申请"),
  "group-join-decision": t("Answer to its request", "入群申请的结果"),
  "group-membership": t("Change in a group", "群组变动"),
  "tool-outcome": t("Result of a tool", "工具结果"),
  "memory-change": t("Change to its Memory", "记忆变动"),
  schedule: t("Schedule", "日程"),
  deferral: t("Reminder", "稍后提醒"),
};

export const UNIT_SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

/** In the largest unit that divides it. @param {number} seconds */
export function duration(seconds) {
  const [unit, size] = Object.entries(UNIT_SECONDS).find(([, each]) => seconds % each === 0) ?? [
    "second",
    1,
  ];
  return new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay: "long" }).format(
    seconds / size,
  );
}
