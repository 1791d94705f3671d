/** @import { Omitted, Summary } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { bytes, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { note } from "../../ui/text.js";

export const DEPENDENCY_KINDS = {
  model: t("Model", "模型"),
  workspace: t("Folder", "文件夹"),
  mcp: t("MCP server", "MCP 服务器"),
  provider: t("Account", "账号"),
  remote: t("Git remote", "Git 远程仓库"),
  machine: t("Machine", "机器"),
  "full-access": t("Full access", "完全访问"),
};

const WHY = {
  "too-long": t("its path is too long", "路径过长"),
  unreadable: t("it cannot be read", "无法读取"),
  hollow: t("it is large, and mostly a hole", "文件很大，且大部分是空洞"),
  "hard-link": t("it is one of many names for a large file", "是某个大文件的众多硬链接之一"),
  crowded: t("it holds too many files", "其中的文件过多"),
  changed: t("its size changed while it was read", "读取时大小发生了变化"),
  missing: t("it is not on disk", "不在磁盘上"),
  foreign: t("it is not BotHarness's", "不属于 BotHarness"),
  link: t("a link or a file does not belong there", "该位置不应有链接或文件"),
  special: t("it is a pipe, a socket or a device", "是管道、套接字或设备"),
  git: t("it can make Git run or read something", "可能让 Git 运行或读取其他内容"),
};

/** @param {Omitted} omission */
function omissionLine({ path, why }) {
  const shown = path.length > 200 ? `${path.slice(0, 150)}…${path.slice(-49)}` : path;
  return t(`${shown}: ${WHY[why]}`, `${shown}：${WHY[why]}`);
}

export const splitBrain = () =>
  h(
    "p",
    { class: "problem" },
    t(
      "The host that this backup came from may still be running. If both run, each bot answers twice and does its scheduled work twice. Stop the other for good before you activate a bot.",
      "原来的主机可能仍在运行。两边同时运行时，Bot 会重复回复、重复执行定时任务。激活前请先彻底停止另一边。",
    ),
  );

const NAMED_BOTS = 8;
const OPEN_UP_TO = 10;

/** @param {Summary} summary */
export function backupFacts(summary) {
  const { backup, file_bytes, unpacked_bytes, bot_count = 0, omission_count = 0 } = summary;
  const { created_at, version } = backup;
  const first = Object.values(backup.bots).slice(0, NAMED_BOTS);
  const [when, names] = [moment(created_at), first.join(", ")];
  const rest = bot_count - first.length;
  const others = rest > 0 ? t(` and ${rest} more`, ` 及另外 ${rest} 个`) : "";
  const [packed, unpacked] = [bytes(file_bytes), bytes(unpacked_bytes)];
  const lines = [
    t(`Made: ${when}, by BotHarness ${version}`, `创建于 ${when}，BotHarness ${version}`),
    t(`Bots: ${names || "none"}${others}`, `Bot：${names || "无"}${others}`),
    t(`Size: ${packed}, and ${unpacked} unpacked`, `大小：${packed}，解压后 ${unpacked}`),
    !backup.sessions && t("Sessions are left out.", "不含会话。"),
    summary.unpurged?.length &&
      t(
        `A purge is repeated, but not in granted folders. If you put those back too, check: ${summary.unpurged.join(", ")}`,
        `清除会重新执行，但不涉及工作区。如果你也放回了旧的工作区，请检查：${summary.unpurged.join(", ")}`,
      ),
  ];
  const omitted = summaryPart(summary, {
    title: t(`Left out: ${omission_count}`, `未包含：${omission_count} 项`),
    total: omission_count,
    count: ({ backup }) => backup.omissions?.length ?? 0,
    lines: ({ backup }) => (backup.omissions ?? []).map(omissionLine),
  });
  omitted.open = omission_count <= OPEN_UP_TO;
  return h(
    "div",
    {},
    lines.filter(Boolean).map((line) => h("p", { class: "prose" }, `${line}`)),
    omission_count > 0 && omitted,
  );
}

/** @param {Summary} summary */
export function dependencyList(summary) {
  if (!summary.bot_count) return null;
  return summaryPart(summary, {
    title: t("What its bots rely on", "其中的 Bot 依赖什么"),
    total: summary.bot_count,
    count: ({ backup }) => Object.keys(backup.bots).length,
    lines: ({ backup }) =>
      backup.dependencies.map(({ bot_id, kind, name, detail }) => {
        const more = detail && kind !== "workspace" ? ` (${detail})` : "";
        return `${backup.bots[bot_id]} · ${DEPENDENCY_KINDS[kind]}: ${name}${more}`;
      }),
  });
}

/**
 * One of a summary's lists. Further pages are read from the file, which a download has taken away.
 * @param {Summary} first
 * @param {object} how
 * @param {string} how.title
 * @param {number} how.total
 * @param {(page: Summary) => number} how.count How many of the total a page has.
 * @param {(page: Summary) => string[]} how.lines
 */
function summaryPart(first, { title, total, count, lines }) {
  const list = h("ul");
  let [cursor, left] = [first.cursor, total];
  const next = async () => add(await call("backup.inspect", { path: first.path, cursor }));
  const more = first.url
    ? note(
        t(
          "To see the rest, check the backup under Restore.",
          "要查看其余内容，请在“恢复”中校验此备份。",
        ),
      )
    : button(t("Show more", "显示更多"), next);
  /** @param {Summary} page */
  function add(page) {
    list.append(...lines(page).map((line) => h("li", { class: "prose" }, line)));
    [cursor, left] = [page.cursor, left - count(page)];
    more.hidden = left <= 0;
  }
  add(first);
  return h("details", {}, h("summary", {}, title), list, more);
}
