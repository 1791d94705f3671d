import { language, t } from "../core/language.js";
import { Refusal } from "../core/rpc.js";

/** @type {Record<string, string>} */
const IN_CHINESE = {
  "bot-archived": "这个 Bot 已归档，请先在它的资料页取消归档。",
  "bot-deleted": "这个 Bot 已删除。",
  "budget-spent": "今天的 token 预算已用完。",
  "not-ready": "它还没有准备好。",
  conflict: "无法完成：与现有内容冲突，或已被处理。",
  "no-app": "没有能打开它的应用，请改为复制路径。",
  "no-sandbox": "这台主机没有可用的沙箱。如果你信任这个程序，可以选择“在沙箱之外运行”。",
  "disk-full": "主机的磁盘空间不足。",
  "file-altered": "文件已损坏或被改动。",
  "file-cut": "文件不完整。",
  "foreign-file": "文件类型不对。",
  forbidden: "不允许这样做。",
  "invalid-params": "填写的内容有误。",
  "mcp-client-needed": "这个服务器要求先手动注册一个应用。",
  "mcp-sign-in": "需要先登录这个服务器。",
  "mcp-sign-in-failed": "登录没有成功。",
  "model-unavailable": "无法使用这个模型，请检查密钥和模型名称。",
  "model-unreachable": "连不上这个模型，请检查地址和网络。",
  "not-found": "找不到它，可能已被删除或处理。",
  "plugin-broken": "无法加载这个插件，请修复或重新安装。",
  "story-busy": "正在写回复，请等它写完，或先停止。",
  "story-deleted": "这个故事已删除，请先恢复。",
  "too-large": "内容超出了上限。",
};

/** These say all that the host's words do. @type {Record<string, string>} */
const WHOLLY_IN_CHINESE = {
  "ledger-damaged": "清除记录已损坏。没有它，已清除的文字可能重新出现。请用完好的副本替换它。",
  "log-damaged": "这个会话的部分日志已损坏。请检查磁盘。损坏之前的备份里有完整的日志。",
  "memory-broken": "Git 无法使用这份记忆的历史。文件都还在，可以用它们开始新的历史。",
};

// An excerpt may end inside one.
const COMMAND = /`botharness [^`\n]*(`|$)|`bot\w*…?$/g;

/**
 * The host's words, less each sentence that names a command. Those are for a terminal, and a screen
 * has a button instead.
 * @param {string} text
 */
export function withoutCommands(text) {
  /** @param {string} line */
  const sentences = (line) => line.replace(COMMAND, "\0").split(/(?<=[.!?]) /);
  const lines = text.split("\n").map(sentences);
  const kept = lines.map((line) => line.filter((each) => !each.includes("\0")).join(" "));
  return kept.join("\n").trim();
}

/**
 * What happened, for a person. The host's sentences are English, so Chinese leads with its own.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof Refusal) || error.code === "internal-error") {
    console.error(error);
    return t("Something went wrong. Try again.", "出了点问题，请重试。");
  }
  if (error.code === "database-unavailable") {
    return t(
      "The host cannot reach its data. Check its disk; it keeps trying.",
      "主机暂时无法读写数据。请检查磁盘，它会自动重试。",
    );
  }
  if (error.code === "transferred-out") {
    return t(
      "This profile has moved to another host. See Settings, Backup.",
      "此配置已迁移到另一台主机。请查看“设置 › 备份”。",
    );
  }
  if (language === "zh" && error.code in WHOLLY_IN_CHINESE) return WHOLLY_IN_CHINESE[error.code];
  const lead = language === "zh" ? IN_CHINESE[error.code] : undefined;
  const said = withoutCommands(error.message) || error.message;
  return lead ? `${lead}（${said}）` : said;
}
