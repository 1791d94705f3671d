/** A bot's Assignments: all or the current ones, searched, and in one list or by folder. */
/** @import { Scope, WorkFolder } from "../../protocol.js" */
import { forWhom } from "../../audiences/wording.js";
import { component, fill, h, kept } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { reconcile } from "../../core/patch.js";
import { Pages, Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { activityOf } from "../../core/team.js";
import { preference } from "../../core/value.js";
import { iconButton, select } from "../../ui/controls.js";
import { icon } from "../../ui/icon.js";
import { liveList } from "../../ui/live-list.js";
import { dotted, tag } from "../../ui/text.js";
import { at } from "../location.js";
import { entry } from "../parts.js";
import { sessionState } from "./session-state.js";

const PAUSE_MS = 150;
const LABEL = t("Assignments", "任务");

/** @typedef {{bot_id: string, scope: Scope, search: string | null, folder?: string}} Wanted */
/** @typedef {{scope?: Scope, byFolder?: boolean, folded?: string[]}} Layout */

/** By bot. */
const layouts = preference("assignment-layouts", /** @type {Record<string, Layout>} */ ({}));
/** @param {string} botId @param {Layout} change */
const lay = (botId, change) =>
  layouts.set({ ...layouts.now, [botId]: { ...layouts.now[botId], ...change } });

/** @param {AbortSignal} life @param {string} bot_id */
export function assignmentList(life, bot_id) {
  const label = t("Find an Assignment", "查找任务");
  let timer = 0;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(render, PAUSE_MS);
  };
  const find = h("input", { type: "search", "aria-label": label, placeholder: label, oninput });
  const scopes = select(
    [
      ["all", t("All", "全部")],
      ["current", t("Current", "当前")],
    ],
    "all",
    {
      "aria-label": t("Which Assignments", "任务范围"),
      onchange: () => lay(bot_id, { scope: /** @type {Scope} */ (scopes.value) }),
    },
  );
  const group = iconButton("folder", t("Group by folder", "按文件夹分组"), () =>
    lay(bot_id, { byFolder: !layouts.now[bot_id]?.byFolder }),
  );
  const results = h("div");
  function render() {
    const { scope = "all", byFolder = false } = layouts.now[bot_id] ?? {};
    scopes.value = scope;
    group.ariaPressed = `${byFolder}`;
    const wanted = { bot_id, scope, search: find.value.trim() || null };
    reconcile(results, [wanted], () => `${byFolder}`, byFolder ? folders : assignments);
  }
  layouts.watch(life, render);
  return [h("div", { class: "row assignment-filters" }, find, scopes, group), results];
}

/** @param {Wanted} wanted */
function nothing({ scope, search }) {
  if (search) return t("No Assignment matches that.", "没有相符的任务。");
  if (scope === "current") return t("None is at work or waiting.", "没有进行中或等待中的任务。");
  return t(
    "None yet. The bot starts one for longer work.",
    "还没有任务。遇到耗时的工作时，Bot 会创建任务。",
  );
}

/** One on a Machine is `NAME:FOLDER`. @param {string} path */
function folderName(path) {
  const [, machine, folder = ""] = /^(?:([^/:]+):)?(.*)$/s.exec(path) ?? [];
  const name = folder.split("/").at(-1) || folder || t("Their own folders", "各自的文件夹");
  return dotted(machine, name);
}

/** @type {(wanted: Wanted) => HTMLElement} */
const folders = component("assignment-folders", (self, life, wanted) => {
  const { bot_id } = wanted;
  /** @param {WorkFolder} folder */
  const build = ({ path, assignments: count }) => {
    const folded = () => layouts.now[bot_id]?.folded ?? [];
    /** @param {Event} event */
    const ontoggle = (event) => {
      const { open, lastElementChild } = /** @type {HTMLDetailsElement} */ (event.currentTarget);
      const others = folded().filter((each) => each !== path);
      lay(bot_id, { folded: open ? others : [...others, path] });
      fill(
        /** @type {Element} */ (lastElementChild),
        open && assignments({ ...wanted, folder: path }),
      );
    };
    const summary = h(
      "summary",
      { title: path || null },
      icon("forward"),
      h("span", { class: "grow clip", dir: "auto" }, folderName(path)),
      h("span", { class: "muted small" }, count),
    );
    const props = { open: !folded().includes(path), ontoggle };
    return h("li", {}, h("details", props, summary, kept(h("div"))));
  };
  const found = new Resource(life, () => call("assignment.folders", wanted), ["assignments"]);
  const list = liveList(life, found, {
    label: t("Folders", "文件夹"),
    rows: (data) => data.folders,
    keyOf: (each) => each.path,
    build,
    none: nothing(wanted),
  });
  fill(self, list);
});

/** @type {(wanted: Wanted) => HTMLElement} */
const assignments = component("assignment-list", (self, life, wanted) => {
  const { bot_id } = wanted;
  const work = new Pages(
    life,
    (cursor) => call("assignment.list", { ...wanted, cursor, limit: 20 }),
    ["assignments"],
  );
  const list = liveList(life, work, {
    label: LABEL,
    follows: [activityOf(bot_id)],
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
    none: nothing(wanted),
  });
  fill(self, list);
});
