/** @import { Summary } from "../../protocol.js" */
import { fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { button, field, form } from "../../ui/controls.js";
import { copy } from "../../ui/copy.js";
import { openForm } from "../../ui/overlays.js";
import { section } from "../../ui/page.js";
import { progressBar } from "./progress.js";
import { source } from "./source.js";
import { backupFacts, dependencyList, splitBrain } from "./summary.js";

/** @param {AbortSignal} life */
export function restore(life) {
  const from = source(life, t("A backup on this device", "本设备上的备份"), ".botharness-backup");
  const found = h("div", { class: "stack" });
  const action = async () => {
    fill(found);
    const path = await from.path();
    const summary = await from.progress.during(t("Checking…", "正在校验…"), () =>
      call("backup.inspect", { path }),
    );
    fill(
      found,
      h("h3", {}, t("The backup is whole", "备份完整")),
      backupFacts(summary),
      dependencyList(summary),
      !summary.backup.transfer && splitBrain(),
      asReplacement(summary),
      asNewProfile(summary),
    );
  };
  return section(
    t("Restore", "恢复"),
    t(
      "From a backup, or from the file of a move. Nothing changes until you confirm.",
      "从备份或迁移文件恢复。确认之前不会有任何改动。",
    ),
    form({ submit: t("Check the backup", "校验备份"), action }, from.fields),
    found,
  );
}

/** @param {Summary} summary */
function asReplacement({ path }) {
  const progress = progressBar();
  const title = t("Replace this profile", "替换当前配置");
  const action = async () => {
    const { stage_id, summary } = await progress.during(t("Unpacking…", "正在解压…"), () =>
      call("backup.stage", { path }),
    );
    const sure = h("input", { type: "checkbox", required: true });
    const loss = t(
      "This deletes the bots, messages, Memory and files that are here now. Back them up first if you may want them. Your keys stay, and go on working.",
      "这会删除当前的 Bot、消息、记忆和文件。如果以后可能需要，请先备份。密钥会保留，并继续可用。",
    );
    // The page loads again when the host says that it is done.
    const replace = () => call("backup.replace", { stage_id });
    openForm(
      { title, submit: t("Delete and replace", "删除并替换"), action: replace, danger: true },
      h("p", {}, loss),
      h("h3", {}, t("What takes their place", "替换为")),
      backupFacts(summary),
      field(t("I understand that this cannot be undone", "我知道此操作无法撤销"), sure),
    );
  };
  return form({ submit: `${title}…`, action, danger: true }, progress.element);
}

/** @param {Summary} summary */
function asNewProfile({ path }) {
  const folder = h("input", { required: true });
  const progress = progressBar();
  const action = async () => {
    const home = folder.value;
    await progress.during(t("Restoring…", "正在恢复…"), () =>
      call("backup.restore", { path, home }),
    );
    const quoted = home.replace(/[^\p{L}\p{N}/._~-]/gu, "\\$&");
    const command = `botharness start --port 0 --home ${quoted}`;
    fill(
      progress.element,
      h(
        "p",
        {},
        t("Restored. To start it, run ", "已恢复。要启动，请运行 "),
        h("code", {}, command),
      ),
      h(
        "div",
        {},
        button(t("Copy the command", "复制命令"), () => copy(command)),
      ),
    );
  };
  return form(
    { submit: t("Restore as a new profile", "恢复为新配置"), action },
    field(t("Or a folder on the host, for a new profile", "或主机上的文件夹，用于新配置"), folder),
    progress.element,
  );
}
