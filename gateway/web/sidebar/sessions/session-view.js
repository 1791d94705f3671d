/** One Session: how it stands, its Subagents, and its transcript. */
/** @import { AssignmentDetail, SessionDetail } from "../../protocol.js" */
import { forWhom, HOME } from "../../audiences/wording.js";
import { component, fill, h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { t } from "../../core/language.js";
import { patch, reconcile } from "../../core/patch.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { activityOf } from "../../core/team.js";
import { button } from "../../ui/controls.js";
import { icon } from "../../ui/icon.js";
import { markdown } from "../../ui/markdown.js";
import { confirm, openDialog } from "../../ui/overlays.js";
import { pathButton } from "../../ui/path-menu.js";
import { shown } from "../../ui/states.js";
import { dotted, tag } from "../../ui/text.js";
import { at, detailHead } from "../location.js";
import { entry } from "../parts.js";
import { phaseOf, sessionState } from "./session-state.js";
import { transcript } from "./transcript.js";

/** @typedef {SessionDetail & {work: AssignmentDetail | null}} About */

/** @param {string} session_id @returns {Promise<About>} */
async function read(session_id) {
  const detail = await call("session.get", { session_id });
  const { role, root_id: assignment_id } = detail.session;
  const work = role === "orchestrator" ? null : await call("assignment.inspect", { assignment_id });
  return { ...detail, work };
}

/** @type {(sessionId: string) => HTMLElement} */
export const sessionView = component("session-view", (self, life, sessionId) => {
  self.classList.add("roomy");
  const about = new Resource(life, () => read(sessionId), ["assignments", "bots"]);
  const top = h("div", { class: "contents" }, detailHead({}, t("Session", "会话")));
  const team = h("ul", { "aria-label": t("Subagents", "子代理") });
  const count = h("summary", { class: "muted" });
  const subagents = h("details", { class: "subagents" }, count, team);
  const body = h("div", { class: "contents" }, subagents);

  const draw = () => {
    const data = /** @type {About} */ (about.now.data);
    const own = data.session.role === "assignment" ? data.work?.assignment : undefined;
    const busy = phaseOf(data.session) !== "idle";
    patch(top, head({ data, busy, state: sessionState(data.session, own) }));
    const rows = data.subagents.map((each) => ({ ...each, state: sessionState(each.session) }));
    subagents.hidden = !own || !rows.length;
    count.textContent = counted(rows.length, "Subagent", "个子代理");
    reconcile(
      team,
      rows,
      (each) => each.session.session_id,
      ({ session, task, state }) =>
        entry({
          lead: session.depth > 1 && icon("forward"),
          href: at({ session: session.session_id }),
          title: task || t("Subagent", "子代理"),
          tags: phaseOf(session) !== "idle" && tag(...state),
        }),
    );
  };
  let begun = false;
  /** @param {About} data */
  const show = ({ session, work }) => {
    draw();
    if (begun) return body;
    begun = true;
    body.append(transcript(session));
    activityOf(session.bot_id).watch(life, (now) => {
      draw();
      // Nothing else tells of a new Subagent.
      if (work && now?.sessions.some((each) => each.role === "subagent")) about.reload();
    });
    return body;
  };
  fill(self, top, shown(life, about, show));
});

/** @param {{data: About, busy: boolean, state: ReturnType<typeof sessionState>}} facts */
function head({ data: { session, subagents, work }, busy, state }) {
  const { role, bot_id, root_id, session_id, audience_id = HOME } = session;
  const isVisited = role === "orchestrator" && audience_id !== HOME;
  const isSubagent = role === "subagent";
  const task = subagents.find((each) => each.session.session_id === session_id)?.task;
  const title = isSubagent
    ? task || t("Subagent", "子代理")
    : (work?.assignment.purpose ?? t("Orchestrator", "主会话"));
  const stopWork = () =>
    confirm(
      t("Stop this Assignment?", "停止这个任务？"),
      t(
        "It stops for good, with its Subagents. Its files and history are kept.",
        "任务及其子代理会永久停止，文件和记录会保留。",
      ),
      t("Stop", "停止"),
      () => call("assignment.stop", { assignment_id: root_id }),
    );
  const { activity, open_ask: ask } = work?.assignment ?? {};
  const stoppable = (busy && !isVisited) || (!isSubagent && (activity === "running" || !!ask));
  const stop = button(
    [icon("stop"), t("Stop", "停止")],
    work ? stopWork : () => call("bot.stop", { bot_id }),
  );
  const text = !isSubagent && (work?.full_report ?? work?.assignment.latest_report?.summary);
  const report = t("Report", "汇报");
  const openReport = () => openDialog(report, () => markdown(text || ""), { wide: true });
  const facts = dotted(
    isSubagent &&
      t(`A Subagent of ${work?.assignment.purpose}`, `${work?.assignment.purpose} 的子代理`),
    session.model,
    session.effort,
    work?.is_own_folder ? t("In a folder of its own", "在它自己的文件夹里") : work?.folder,
  );
  return h(
    "div",
    {},
    detailHead(
      isVisited ? { audience: audience_id } : { session: isSubagent ? root_id : null },
      title,
      tag(...state),
      work && pathButton({ assignment_id: root_id }),
      text && button(report, openReport, { class: "quiet" }),
      stoppable && stop,
    ),
    audience_id !== HOME && h("p", { class: "small clip" }, forWhom(audience_id)),
    facts && h("p", { class: "muted small clip", title: facts }, facts),
  );
}
