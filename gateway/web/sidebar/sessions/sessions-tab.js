/** A bot's Sessions, or the Session or the audience that the URL names. */
/** @import { Subject } from "../channel-sidebar.js" */
import { ALL, HOME } from "../../audiences/wording.js";
import { component, fill, h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { t } from "../../core/language.js";
import { activityOf } from "../../core/team.js";
import { asked, at, routed } from "../location.js";
import { part } from "../parts.js";
import { assignmentList } from "./assignment-list.js";
import { audienceList, audienceView } from "./audiences.js";
import { orchestratorList } from "./orchestrator-list.js";
import { runningSandboxes } from "./sandboxes.js";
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
    part(t("Assignments", "任务"), subagents, assignmentList(life, bot_id)),
  );
});
