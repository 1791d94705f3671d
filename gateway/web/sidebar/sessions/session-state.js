/** How a Session stands, in a word. */
/** @import { Assignment } from "../../protocol.js" */
/** @import { Tag } from "../../ui/text.js" */
import { t } from "../../core/language.js";
import { activityOf } from "../../core/team.js";

/** @typedef {{bot_id: string, session_id: string, retired?: boolean}} Known */

/** @param {Known} session */
export function phaseOf({ bot_id, session_id }) {
  const busy = activityOf(bot_id).now?.sessions.find((each) => each.session_id === session_id);
  return busy?.phase ?? "idle";
}

/** @param {Known} session @param {Assignment} [assignment] @returns {Tag} */
export function sessionState(session, assignment) {
  const phase = phaseOf(session);
  const { activity, last_run: run, latest_report: report, open_ask: ask } = assignment ?? {};
  if (activity === "stopping") return [t("Stopping", "正在停止"), "warn"];
  if (activity === "stopped") return [t("Stopped", "已停止")];
  if (phase === "waiting") return [t("Waiting", "等待中"), "warn"];
  if (phase === "thinking") return [t("Thinking", "思考中"), "accent"];
  if (phase === "working" || activity === "running") return [t("Working", "工作中"), "accent"];
  if (ask) return [t("Needs an answer", "等待答复"), "warn"];
  if (run === "interrupted") return [t("Interrupted", "已中断"), "warn"];
  if (run === "failed" || report?.state === "failed") return [t("Failed", "失败"), "bad"];
  if (report?.state === "completed") return [t("Completed", "已完成"), "good"];
  return [session.retired ? t("Ended", "已结束") : t("Idle", "空闲")];
}
