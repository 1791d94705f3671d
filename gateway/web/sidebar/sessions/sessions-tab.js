/** A bot's Sessions, or the Session or the audience that the URL names. */
/** @import { Subject } from "../channel-sidebar.js" */
import { ALL, forWhom, HOME } from "../../audiences/wording.js";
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
import { audienceList, audienceView } from "./audiences.js";
import { orchestratorList } from "./orchestrator-list.js";
import { runningSandboxes } from "./sandboxes.js";
import { sessionState } from "./session-state.js";
import { sessionView } from "./session-view.js";

/** @type {(subject: Subject) => HTMLElement} */
export const sessionsTab = component("sessions-tab", (self, life, { botId }) => {
  const build = () => {
    const [sessionId, audienceId] = [asked("session"), asked("audience")];
    if (sessionId) return sessionView(sessionId);
    if (audienceId === ALL) return audienceList(botId);
    return audienceId ? audienceView({ botId, audienceId }) : sessionList(botId);
  };
  fill(self, routed(life, ["session", "audience"], build));
});

/** @type {(botId: string) => HTMLElement} */
const sessionList = component("session-list", (self, life, bot_id) => {
  const activity = activityOf(bot_id);
  const orchestrators = orchestratorList(life, bot_id, HOME);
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
    build: ({ assignment_id, purpose, state, latest_report: report, updated_at, audience_id }) =>
      entry({
        href: at({ session: assignment_id }),
        title: purpose,
        tags: tag(...state),
        lines: [
          forWhom(audience_id),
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
  const others = h(
    "a",
    { class: "small", href: at({ audience: ALL }) },
    t("Guests and members", "访客与成员"),
  );
  fill(
    self,
    runningSandboxes(life, bot_id),
    part(t("Orchestrator", "主会话"), others, orchestrators),
    part(t("Assignments", "任务"), subagents, assignments),
  );
});
