/** What a purge removes, and the copies that go only if the Human ticks each. */
/** @import { PurgeReport } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { field } from "../ui/controls.js";
import { dotted } from "../ui/text.js";

/** @type {Record<string, string>} */
const PLACES = {
  approval_rules: t("Approval rules", "批准规则"),
  approvals: t("Approvals", "批准记录"),
  assignments: t("Assignments", "任务"),
  bots: t("Persona", "人设"),
  cards: t("Questions", "提问"),
  messages: t("Bots' messages", "Bot 的消息"),
  outbox_intents: t("Outbox", "发件箱"),
  outbox_parts: t("Parts of Outbox messages", "发件箱消息的分段"),
  reports: t("Long reports", "长篇汇报"),
  schedules: t("Schedules", "定时任务"),
  session_inputs: t("Queued inputs", "排队中的输入"),
  sessions: t("Sessions", "会话"),
  source_events: t("Messages, notices and reports", "消息、通知和汇报"),
  spilled_output: t("Saved tool output", "保存的工具输出"),
};

/** @param {PurgeReport} report */
export function purgeReport(report) {
  const counts = Object.entries({ sessions: report.sessions.length, ...report.records });
  const gone = [
    t(`Messages: ${report.messages}`, `消息：${report.messages}`),
    report.attachments && t(`Attachments: ${report.attachments}`, `附件：${report.attachments}`),
    ...counts.map(([place, count]) => {
      const name = PLACES[place] ?? place;
      return count && t(`${name} that quote them: ${count}`, `${name}中的引用：${count}`);
    }),
  ];
  const repeats = report.repeats.map(({ source_event_id: id, excerpt }) =>
    choice(id, t("Another message, whole", "另一条消息（整条）"), excerpt),
  );
  const matches = report.matches.map(({ key, place, bot_id: botId, excerpt }) => {
    const names = [report.bot_names[botId ?? ""], PLACES[place] ?? place];
    return choice(key, dotted(...names), excerpt);
  });
  const files = report.files.map(({ path, excerpt }) => choice(path, path, excerpt));
  const choices = [...repeats, ...matches, ...files].map((each) => each.view);
  const left = [
    ...report.exports.map((path) => t(`An export: ${path}`, `导出文件：${path}`)),
    report.shared_attachments && t("Files that are also elsewhere.", "别处也在使用的文件。"),
    !report.searched_all_files && t("Files that could not be searched.", "无法搜索的文件。"),
    t(
      report.beyond_recall?.join(" ") ?? "",
      "已有的备份和导出、已发给模型服务商或其他平台的内容、Git 历史、Bot 的转述，以及磁盘快照。",
    ),
  ];
  const view = [
    list(t("This goes for good", "将永久清除"), gone),
    choices.length > 0 &&
      h(
        "div",
        {},
        h("h3", {}, t("The same words are also here", "以下位置也有相同的文字")),
        h("p", { class: "muted" }, t("Each stays unless you tick it.", "只清除你勾选的项目。")),
      ),
    ...choices,
    list(t("This cannot be recalled", "无法收回"), left),
  ];
  const ticked = () => ({ repeats: on(repeats), matches: on(matches), files: on(files) });
  return { view, ticked };
}

/** @template T @param {T} value @param {string} label @param {string} excerpt */
function choice(value, label, excerpt) {
  const box = h("input", { type: "checkbox" });
  const quote = h("p", { class: "muted small prose", dir: "auto" }, excerpt);
  return { value, box, view: h("div", { class: "prose" }, field(label, box), quote) };
}

/** @template T @param {{value: T, box: HTMLInputElement}[]} choices */
const on = (choices) => choices.filter(({ box }) => box.checked).map(({ value }) => value);

/** @param {string} heading @param {unknown[]} lines */
function list(heading, lines) {
  const items = lines.filter(Boolean).map((line) => h("li", { dir: "auto" }, `${line}`));
  return h("div", {}, h("h3", {}, heading), h("ul", {}, items));
}
