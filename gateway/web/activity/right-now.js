/** Who is working, waiting or paused, and which Assignments are running. */
/** @import { Assignment, Bot, BotActivity } from "../protocol.js" */
import { forWhom } from "../audiences/wording.js";
import { botName, named } from "../chat/names.js";
import { h } from "../core/dom.js";
import { moment, unmarked } from "../core/format.js";
import { locale, t } from "../core/language.js";
import { Pages } from "../core/resource.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { activityOf, botOf, bots } from "../core/team.js";
import { Value } from "../core/value.js";
import { avatar, moodName, moodOf } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { describeOutage, tryNow } from "../ui/outage.js";
import { confirm } from "../ui/overlays.js";
import { whyPaused } from "../ui/pauses.js";
import { note, tag } from "../ui/text.js";

const PAGE = 20;
/** In the order in which they are listed. @type {Record<string, import("../ui/text.js").Tag[1]>} */
const TONES = { "needs-you": "warn", working: "good", thinking: "accent", paused: undefined };

/** @param {BotActivity | null} activity */
export function moodTag(activity) {
  const mood = moodOf(activity);
  return mood !== "idle" && tag(moodName(mood), TONES[mood]);
}

/** @param {string} bot_id @returns {BotActivity} */
const atRest = (bot_id) => ({ bot_id, phase: "idle", paused: null, sessions: [] });

/** @param {AbortSignal} life */
export function busyBots(life) {
  const rest = h("p", { class: "muted" });
  const order = [...Object.keys(TONES), "idle"];
  /** Changes once a frame at most, however many bots do. */
  const frame = new Value(0);
  let due = 0;
  const soon = () => {
    cancelAnimationFrame(due);
    due = requestAnimationFrame((time) => frame.set(time));
  };
  /** @type {Set<string>} */
  const followed = new Set();
  /** @param {Bot[]} all */
  const rows = (all) => {
    for (const { bot_id } of all.filter((bot) => !followed.has(bot.bot_id))) {
      followed.add(bot_id);
      activityOf(bot_id).watch(life, soon);
    }
    const busy = all
      .map(({ bot_id, outage }) => ({ ...(activityOf(bot_id).now ?? atRest(bot_id)), outage }))
      .filter((activity) => activity.outage || moodOf(activity) !== "idle")
      .sort((a, b) => order.indexOf(moodOf(a)) - order.indexOf(moodOf(b)));
    const idle = all.length - busy.length;
    rest.hidden = !busy.length || !idle;
    rest.textContent = t(
      idle === 1 ? "1 other bot is idle." : `${idle} other bots are idle.`,
      `另有 ${idle} 个 Bot 空闲。`,
    );
    return busy;
  };
  const list = liveList(life, bots, {
    label: t("Bots that are not idle", "非空闲的 Bot"),
    look: "list",
    follows: [frame],
    rows,
    keyOf: (activity) => activity.bot_id,
    build: botRow,
    none: t("All is quiet. No bot is working or waiting.", "一切安静，没有 Bot 在工作或等待。"),
  });
  return h("div", {}, list, rest);
}

/** @param {BotActivity} activity */
function awaited({ attention = {} }) {
  const wanted = [
    attention.approvals && t("an approval", "批准"),
    (attention.questions || attention.assignment_questions) && t("an answer", "回答"),
    attention.grant_requests && t("a folder", "文件夹授权"),
  ];
  const listed = new Intl.ListFormat(locale).format(wanted.flatMap((each) => each || []));
  return listed && t(`Waits for ${listed}`, `在等你的${listed}`);
}

/** @param {BotActivity & Pick<Bot, "outage">} activity */
function botRow(activity) {
  const { bot_id, paused, sessions, outage } = activity;
  const tools = [...new Set(sessions.flatMap((session) => session.tools ?? []))].join(", ");
  const waits = moodOf(activity) === "needs-you";
  const doing = paused
    ? whyPaused(paused)
    : waits
      ? awaited(activity)
      : tools && t(`Using ${tools}`, `正在使用 ${tools}`);
  const chat = href(["channel", botOf(bot_id)?.dm_channel_id ?? bot_id]);
  return h(
    "li",
    { class: "row" },
    avatar({ botId: bot_id, live: false }),
    h(
      "div",
      { class: "grow" },
      h(
        "p",
        { class: "row" },
        h(
          "a",
          { class: "clip name", href: chat },
          named(() => botName(bot_id)),
        ),
        moodTag(activity),
      ),
      doing && note(doing),
      outage && note(describeOutage(outage)),
    ),
    outage && !outage.calling && tryNow(bot_id, outage),
    waits &&
      h("a", { class: "button", href: href(["inbox"], { bot: bot_id }) }, t("Review", "去处理")),
    paused === "paused-by-human" &&
      button(t("Resume", "恢复"), () => call("bot.resume", { bot_id })),
  );
}

/** @param {AbortSignal} life */
export function runningAssignments(life) {
  const pages = new Pages(
    life,
    (cursor) => call("assignment.list", { activity: "running", limit: PAGE, cursor }),
    ["assignments"],
  );
  return liveList(life, pages, {
    label: t("Running Assignments", "进行中的任务"),
    look: "list",
    rows: (all) => all.flatMap((page) => page.assignments),
    keyOf: (assignment) => assignment.assignment_id,
    build: assignmentRow,
    none: t("No Assignment is running.", "没有正在进行的任务。"),
  });
}

/** @param {Assignment} assignment */
function assignmentRow({ assignment_id, bot_id, purpose, created_at, latest_report, audience_id }) {
  const stop = () =>
    confirm(
      t(`Stop “${purpose}”?`, `停止“${purpose}”？`),
      t(
        "It cannot be resumed. Its bot is told, and its history is kept.",
        "停止后无法恢复。Bot 会收到通知，记录会保留。",
      ),
      t("Stop it", "停止任务"),
      () => call("assignment.stop", { assignment_id }),
    );
  const steps = href(["channel", botOf(bot_id)?.dm_channel_id ?? bot_id], {
    side: "sessions",
    session: assignment_id,
  });
  const progress = latest_report?.state === "progress" && unmarked(latest_report.summary);
  return h(
    "li",
    { class: "row" },
    avatar({ botId: bot_id, live: false }),
    h(
      "div",
      { class: "grow" },
      h("p", { class: "row" }, h("a", { class: "clip name", href: steps, dir: "auto" }, purpose)),
      h(
        "p",
        { class: "muted small clip" },
        named(() => botName(bot_id)),
        " · ",
        progress || moment(created_at),
      ),
      h("p", { class: "muted small clip" }, forWhom(audience_id)),
    ),
    button(t("Stop", "停止"), stop, { class: "quiet" }),
  );
}
