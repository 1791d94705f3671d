/** Above the composer: each Session of the conversation's bots that is busy, and with what. */
/** @import { ChannelDetail, SessionActivity, ToolKind } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { forWhom, HOME } from "../audiences/wording.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { activityOf } from "../core/team.js";
import { avatar } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { dotted } from "../ui/text.js";

const FEW = 3;
const MOST = 50;

/** @type {Record<ToolKind, string>} */
const DOING = {
  read: t("Reading", "正在阅读"),
  edit: t("Editing", "正在编辑"),
  search: t("Searching", "正在搜索"),
  execute: t("Running a command", "正在运行命令"),
  fetch: t("Fetching", "正在获取"),
  delegate: t("Handing over work", "正在委派"),
  wait: t("Waiting", "正在等待"),
  other: t("Using a tool", "正在使用工具"),
};

/** @typedef {{botId: string, name: string, session: SessionActivity}} Busy */

/** @type {(detail: Value<ChannelDetail>) => HTMLElement} */
export const atWork = component("at-work", (self, life, detail) => {
  const list = h("ul", { "aria-label": t("At work", "正在工作") });
  let all = false;
  const toggle = () => {
    all = !all;
    render();
  };
  const more = button("", toggle, { class: "quiet small" });
  fill(self, list, more);

  const botsNow = () => detail.now.members.filter((member) => member.kind === "bot");
  function render() {
    const busy = botsNow().flatMap(({ id: botId, name }) =>
      (activityOf(botId).now?.sessions ?? []).map((session) => ({ botId, name, session })),
    );
    const shown = busy.slice(0, all ? MOST : FEW);
    reconcile(list, shown, (each) => each.session.session_id, row);
    self.hidden = !busy.length;
    more.hidden = busy.length <= FEW;
    more.ariaExpanded = `${all}`;
    const rest = busy.length - FEW;
    more.textContent = all ? t("Show fewer", "收起") : t(`${rest} more`, `还有 ${rest} 个`);
  }

  /** @param {Busy} busy */
  function row({ botId, name, session }) {
    const { session_id, role, tools = [], audience_id = HOME } = session;
    const phase = tools.includes("ask_user_question") ? "waiting" : session.phase;
    const { channel_id, kind } = detail.now.channel;
    const target = href(["channel", channel_id], {
      side: "sessions",
      bot: kind === "dm" ? null : botId,
      session: session_id,
    });
    const title =
      role === "assignment"
        ? [kind !== "dm" && `${name} · `, purpose(session_id)]
        : dotted(name, role === "subagent" && t("Subagent", "子代理"));
    return h(
      "li",
      {},
      h(
        "a",
        { href: target, "data-phase": phase },
        avatar({ botId, size: 18, live: false }),
        h("span", { class: "who clip", dir: "auto" }, title),
        audience_id !== HOME && h("span", { class: "clip" }, forWhom(audience_id)),
        h("i"),
        h("span", { class: "doing" }, doing({ ...session, phase })),
        tools.length > 0 && h("code", { class: "clip" }, [...new Set(tools)].join(", ")),
      ),
    );
  }

  /** @type {Set<string>} */
  const followed = new Set();
  let due = 0;
  const soon = () => {
    cancelAnimationFrame(due);
    due = requestAnimationFrame(render);
  };
  detail.watch(life, () => {
    for (const { id } of botsNow().filter((bot) => !followed.has(bot.id))) {
      followed.add(id);
      activityOf(id).watch(life, soon);
    }
    render();
  });
});

/** @param {SessionActivity} session */
function doing({ phase, kinds = [] }) {
  if (phase === "thinking") return t("Thinking", "思考中");
  if (phase === "waiting") return t("Waiting for you", "在等你");
  return DOING[new Set(kinds).size === 1 ? kinds[0] : "other"];
}

/** @type {(assignmentId: string) => HTMLElement} */
const purpose = component("assignment-purpose", (self, _life, assignment_id) => {
  self.textContent = t("Assignment", "任务");
  call("assignment.inspect", { assignment_id }).then(
    ({ assignment }) => fill(self, assignment.purpose),
    () => {},
  );
});
