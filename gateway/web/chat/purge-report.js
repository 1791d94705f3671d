/** What a purge removes, what came of it, and the copies that go only if the Human ticks each. */
/** @import { PurgeReport } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { button, field } from "../ui/controls.js";
import { dotted } from "../ui/text.js";

/** @type {Record<string, string>} */
const PLACES = {
  approval_rules: t("Approval rules", "批准规则"),
  approvals: t("Approvals", "批准记录"),
  assignments: t("Assignments", "任务"),
  bots: t("Persona", "人设"),
  cards: t("Questions", "提问"),
  device_audit: t("What it did in a browser or on a desktop", "浏览器或桌面的操作记录"),
  device_waiters: t("Requests to sign in", "登录请求"),
  messages: t("Bots' messages", "Bot 的消息"),
  outbox_intents: t("Outbox", "发件箱"),
  outbox_parts: t("Parts of Outbox messages", "发件箱消息的分段"),
  publications: t("Published persona", "已公开的人设"),
  reports: t("Long reports", "长篇汇报"),
  schedules: t("Schedules", "定时任务"),
  session_inputs: t("Queued inputs", "排队中的输入"),
  sessions: t("Sessions", "会话"),
  source_events: t("Messages, notices and reports", "消息、通知和汇报"),
  spilled_output: t("Saved tool output", "保存的工具输出"),
};

/** @type {Record<string, string>} */
const PUBLISHED = {
  files: t("What it wrote into a file", "写入文件的内容"),
  messages: t("Message", "消息"),
  notes: t("Note", "笔记"),
  outbox_intents: t("Message on another platform", "其他平台上的消息"),
  reports: t("Report or reminder", "汇报或提醒"),
  schedules: t("Schedule", "定时任务"),
  scratch: t("An Assignment's folder", "任务的文件夹"),
};

/** @param {PurgeReport} report @param {() => unknown} searchAll */
export function purgeReport(report, searchAll) {
  /** A file in one of the host's own folders goes by its bot. @param {string} path */
  const named = (path) => {
    const [, botId = "", within] = path.match(/\/(bot_\w+)\/(.+)/s) ?? [];
    return report.bot_names[botId] ? dotted(report.bot_names[botId], within) : path;
  };
  const counts = Object.entries(report.records);
  const sessions = report.sessions.length;
  const gone = [
    t(`Messages: ${report.messages}`, `消息：${report.messages}`),
    report.attachments && t(`Attachments: ${report.attachments}`, `附件：${report.attachments}`),
    sessions && t(`Sessions that saw them: ${sessions}`, `看过它们的会话：${sessions}`),
    ...counts.map(([place, count]) => {
      const name = PLACES[place] ?? place;
      return count && t(`${name} that quote them: ${count}`, `${name}中的引用：${count}`);
    }),
  ];
  const published = report.published.map(({ key, place, bot_id: botId, excerpt }) =>
    choice(key, dotted(report.bot_names[botId], PUBLISHED[place] ?? place), excerpt, true),
  );
  const more = report.more_published;
  const repeats = report.repeats.map(({ source_event_id: id, excerpt }) =>
    choice(id, t("Another message, whole", "另一条消息（整条）"), excerpt),
  );
  const matches = report.matches.map(({ key, place, bot_id: botId, excerpt }) => {
    const names = [report.bot_names[botId ?? ""], PLACES[place] ?? place];
    return choice(key, dotted(...names), excerpt);
  });
  const files = report.files.map(({ path, excerpt }) => choice(path, named(path), excerpt));
  const choices = [...repeats, ...matches, ...files].map((each) => each.view);
  const left = [
    ...report.not_undone.map((path) =>
      t(`What those turns wrote into ${named(path)}`, `这些轮次写入 ${named(path)} 的内容`),
    ),
    ...report.exports.map((path) => t(`An export: ${path}`, `导出文件：${path}`)),
    report.shared_attachments && t("Files that are also elsewhere.", "别处也在使用的文件。"),
    !report.searched_all_files && t("Files that could not be searched.", "无法搜索的文件。"),
    t(
      report.beyond_recall?.join(" ") ?? "",
      "已有的备份和导出、工作区的其他副本、已发给模型服务商或其他平台的内容、其他机器上的文件、浏览器保存的内容（如历史记录）、Git 历史、Bot 在之后轮次中的转述，以及磁盘快照。",
    ),
  ];
  const isPartial = report.searched_all_logs === false;
  const view = [
    isPartial &&
      heading(
        t("This search was not complete", "此次搜索并不完整"),
        t(
          "Bots that could not read it were searched only in part, and may have the same words. After the purge, nobody can look for the text.",
          "对无法读到它的 Bot 只搜索了一部分，它们那里可能有相同的文字。清除之后就无法再查找这些文字。",
        ),
      ),
    isPartial && h("div", {}, button(t("Search everything", "全部搜索"), searchAll)),
    list(t("This goes for good", "将永久清除"), gone),
    published.length > 0 &&
      heading(
        t("This came of the turns that read it", "以下内容出自读过它的轮次"),
        t("Each goes whole unless you untick it.", "除非取消勾选，否则整条清除。"),
      ),
    ...published.map((each) => each.view),
    more > 0 && h("p", { class: "muted" }, t(`${more} more go too.`, `另有 ${more} 项一并清除。`)),
    choices.length > 0 &&
      heading(
        t("The same words are also here", "以下位置也有相同的文字"),
        t("Each stays unless you tick it.", "只清除你勾选的项目。"),
      ),
    ...choices,
    list(t("This cannot be recalled", "无法收回"), left),
  ];
  const ticked = () => ({
    repeats: on(repeats),
    matches: on(matches),
    files: on(files),
    keep: published.filter(({ box }) => !box.checked).map(({ value }) => value),
  });
  return { view, ticked };
}

/** @param {string} title @param {string} rule */
const heading = (title, rule) => h("div", {}, h("h3", {}, title), h("p", { class: "muted" }, rule));

/** @template T @param {T} value @param {string} label @param {string} excerpt */
function choice(value, label, excerpt, checked = false) {
  const box = h("input", { type: "checkbox", checked });
  const quote = h("p", { class: "muted small prose", dir: "auto" }, excerpt);
  return { value, box, view: h("div", { class: "prose" }, field(label, box), quote) };
}

/** @template T @param {{value: T, box: HTMLInputElement}[]} choices */
const on = (choices) => choices.filter(({ box }) => box.checked).map(({ value }) => value);

/** @param {string} title @param {unknown[]} lines */
function list(title, lines) {
  const items = lines.filter(Boolean).map((line) => h("li", { dir: "auto" }, `${line}`));
  return h("div", {}, h("h3", {}, title), h("ul", {}, items));
}
