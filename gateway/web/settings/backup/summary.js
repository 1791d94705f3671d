/** @import { Summary } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { bytes, moment } from "../../core/format.js";
import { t } from "../../core/language.js";

export const DEPENDENCY_KINDS = {
  model: t("Model", "模型"),
  workspace: t("Folder", "文件夹"),
  mcp: t("MCP server", "MCP 服务器"),
  provider: t("Account", "账号"),
  remote: t("Git remote", "Git 远程仓库"),
  "full-access": t("Full access", "完全访问"),
};

export const splitBrain = () =>
  h(
    "p",
    { class: "problem" },
    t(
      "The host that this backup came from may still be running. If both run, each bot answers twice and does its scheduled work twice. Stop the other for good before you activate a bot.",
      "原来的主机可能仍在运行。两边同时运行时，Bot 会重复回复、重复执行定时任务。激活前请先彻底停止另一边。",
    ),
  );

/** @param {Summary} summary */
export function backupFacts({ backup, file_bytes, unpacked_bytes }) {
  const { created_at, version, missing_files: missing, left_out = [], unfit_files: unfit } = backup;
  const [when, names] = [moment(created_at), Object.values(backup.bots).join(", ")];
  const [packed, unpacked] = [bytes(file_bytes), bytes(unpacked_bytes)];
  const others = left_out.join(", ");
  const lines = [
    t(`Made: ${when}, by BotHarness ${version}`, `创建于 ${when}，BotHarness ${version}`),
    t(`Bots: ${names || "none"}`, `Bot：${names || "无"}`),
    t(`Size: ${packed}, and ${unpacked} unpacked`, `大小：${packed}，解压后 ${unpacked}`),
    !backup.sessions && t("Sessions are left out.", "不含会话。"),
    missing && t(`Attachments that were not on disk: ${missing}`, `磁盘上缺失的附件：${missing}`),
    unfit &&
      t(
        `Files of guests and members that were too deep, unreadable or hollow: ${unfit}`,
        `访客和成员的文件因层级过深、无法读取或内容为空洞而未包含：${unfit}`,
      ),
    others && t(`Left out, as not BotHarness's: ${others}`, `不属于 BotHarness，未包含：${others}`),
  ];
  return h(
    "div",
    {},
    lines.filter(Boolean).map((line) => h("p", { class: "prose" }, `${line}`)),
  );
}

/** @param {Summary} summary */
export function dependencyList({ backup }) {
  const rows = backup.dependencies.map(({ bot_id, kind, name, detail }) => {
    const more = detail && kind !== "workspace" ? ` (${detail})` : "";
    return h(
      "li",
      { class: "prose" },
      `${backup.bots[bot_id]} · ${DEPENDENCY_KINDS[kind]}: ${name}${more}`,
    );
  });
  const heading = h("summary", {}, t("What its bots rely on", "其中的 Bot 依赖什么"));
  return rows.length > 0 && h("details", {}, heading, h("ul", {}, rows));
}
