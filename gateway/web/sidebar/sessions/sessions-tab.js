/** A bot's Sessions, or the one that the URL names. */
/** @import { Subject } from "../channel-sidebar.js" */
import { component, fill, h } from "../../core/dom.js";
import { counted, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { activityOf } from "../../core/team.js";
import { liveList } from "../../ui/live-list.js";
import { tag } from "../../ui/text.js";
import { asked, at, routed } from "../location.js";
import { entry, part } from "../parts.js";
import { sessionState } from "./session-state.js";
import { sessionView } from "./session-view.js";

/** @type {(subject: Subject) => HTMLElement} */
export const sessionsTab = component("sessions-tab", (self, life, { botId }) => {
  const build = () => {
    const sessionId = asked("session");
    return sessionId ? sessionView(sessionId) : sessionList(botId);
  };
  fill(self, routed(life, ["session"], build));
});

/** @type {(botId: string) => HTMLElement} */
const sessionList = component("session-list", (self, life, bot_id) => {
  const activity = activityOf(bot_id);
  const own = new Pages(
    life,
    (cursor) => call("session.list", { bot_id, role: "orchestrator", cursor, limit: 3 }),
    ["bots"],
  );
  const orchestrators = liveList(life, own, {
    label: t("Orchestrator", "主会话"),
    follows: [activity],
    rows: (all) =>
      all
        .flatMap((page) => page.sessions)
        .map((session) => ({ session, state: sessionState(session) })),
    keyOf: ({ session }) => session.session_id,
    build: ({ session, state }) =>
      entry({
        href: at({ session: session.session_id }),
        title: session.retired
          ? t("Before a reset", "重置之前")
          : t("Talking and deciding", "对话与决策"),
        tags: tag(...state),
        lines: [t(`Started: ${moment(session.created_at)}`, `始于 ${moment(session.created_at)}`)],
      }),
  });

  const work = new Pages(life, (cursor) => call("assignment.list", { bot_id, cursor, limit: 20 }), [
    "assignments",
  ]);
  const assignments = liveList(life, work, {
    label: t("Assignments", "任务"),
    follows: [activity],
    rows: (all) =>
      all
        .flatMap((page) => page.assignments)
        .map((each) => ({
          ...each,
          state: sessionState({ bot_id, session_id: each.assignment_id }, each),
        })),
    keyOf: (each) => each.assignment_id,
    build: ({ assignment_id, purpose, state, latest_report: report, updated_at }) =>
      entry({
        href: at({ session: assignment_id }),
        title: purpose,
        tags: tag(...state),
        lines: [
          report && h("span", { class: "excerpt", dir: "auto" }, report.summary),
          moment(updated_at),
        ],
      }),
    none: t(
      "None yet. The bot starts one for longer work.",
      "还没有任务。遇到耗时的工作时，Bot 会创建任务。",
    ),
  });
  const subagents = h("span", { class: "muted small" });
  activity.watch(life, (now) => {
    const busy = now?.sessions.filter((session) => session.role === "subagent").length;
    subagents.textContent = busy
      ? counted(busy, "Subagent", "个子代理") + t(" at work", "正在工作")
      : "";
  });
  fill(
    self,
    part(t("Orchestrator", "主会话"), null, orchestrators),
    part(t("Assignments", "任务"), subagents, assignments),
  );
});
