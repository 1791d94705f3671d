/** @import { Checklist, ColdBot, Dependency } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button, field, form } from "../ui/controls.js";
import { section } from "../ui/page.js";
import { shown } from "../ui/states.js";

const KINDS = {
  model: t("Model", "模型"),
  workspace: t("Folder", "文件夹"),
  mcp: t("MCP server", "MCP 服务器"),
  provider: t("Account", "账号"),
  remote: t("Git remote", "Git 远程仓库"),
  "full-access": t("Full access", "完全访问"),
};

/** @param {AbortSignal} life */
export function backupTab(life) {
  const checklist = new Resource(life, () => call("backup.checklist", {}));
  return [
    shown(life, checklist, (found) => restored(found, () => checklist.reload())),
    section(
      t("Back up", "备份"),
      t(
        "One file with every bot, message and Memory, and no key. To restore it, run “botharness backup import”.",
        "一个文件，包含所有 Bot、消息和记忆，不含密钥。要恢复，请运行 “botharness backup import”。",
      ),
      exportForm(),
    ),
  ];
}

function exportForm() {
  const day = new Date().toISOString().slice(0, 10);
  const path = h("input", { required: true, value: `~/${day}.botharness-backup` });
  const sessions = h("input", { type: "checkbox", checked: true });
  const replace = h("input", { type: "checkbox" });
  const status = h("p", { role: "status" });
  const action = async () => {
    fill(status, t("Backing up…", "正在备份…"));
    const params = { path: path.value, sessions: sessions.checked, replace: replace.checked };
    const made = await call("backup.export", params).finally(() => fill(status));
    fill(status, t(`Saved and verified: ${made.path}`, `已保存并校验：${made.path}`));
  };
  return form(
    { submit: t("Back up now", "立即备份"), action },
    field(t("File on the host", "主机上的文件"), path),
    field(t("Include Sessions", "包含会话"), sessions),
    field(t("Replace a backup of that name", "替换同名备份"), replace),
    status,
  );
}

/** @param {Checklist} checklist @param {() => unknown} reload */
function restored({ bots, warning }, reload) {
  if (!bots.length) return null;
  const splitBrain = t(
    warning ?? "",
    "原来的主机可能仍在运行。两边同时运行时，Bot 会重复回复、重复执行定时任务。激活前请先彻底停止另一边。",
  );
  return section(
    t("Restored bots", "已恢复的 Bot"),
    t("They do nothing until you activate them.", "激活之前，它们不会做任何事。"),
    warning && h("p", { class: "problem" }, splitBrain),
    ...bots.map((bot) => coldBot(bot, reload)),
  );
}

/** @param {ColdBot} bot @param {() => unknown} reload */
function coldBot({ bot_id, name, dependencies }, reload) {
  const activate = () => call("backup.activate", { bot_id }).then(reload);
  const rows = dependencies.map((each) => h("li", { class: "stack" }, dependency(each, reload)));
  return h(
    "div",
    { class: "stack" },
    h("h3", { dir: "auto" }, name),
    h("ul", { class: "list items" }, rows),
    h("div", {}, button(t(`Activate ${name}`, `激活 ${name}`), activate, { class: "primary" })),
  );
}

/** @param {Dependency} dependency @param {() => unknown} reload */
function dependency({ kind, name, detail = "", fix }, reload) {
  const state = fix
    ? h("span", { class: "tag bad" }, t("Missing", "缺失"))
    : h("span", { class: "tag good" }, t("Ready", "就绪"));
  const title = h("p", {}, state, ` ${KINDS[kind]}: ${name}`);
  if (kind !== "workspace") return [title, h("p", { class: "muted small" }, detail, " ", fix)];
  const path = h("input", { required: true });
  const action = () =>
    call("backup.map_workspace", { grant_id: detail, path: path.value }).then(reload);
  const where = field(t("Where it is now", "现在的位置"), path);
  return [title, fix && form({ submit: t("Use this folder", "使用此文件夹"), action }, where)];
}
