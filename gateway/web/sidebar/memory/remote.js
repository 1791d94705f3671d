/** The Git remote that a Memory syncs with. */
/** @import { MemoryStatus, Synced } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */
import { component, fill, h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { button, field, form } from "../../ui/controls.js";
import { confirm, openForm } from "../../ui/overlays.js";
import { empty, shown } from "../../ui/states.js";
import { dotted, note } from "../../ui/text.js";
import { VERBATIM } from "../../ui/typing.js";
import { part } from "../parts.js";
import { unfinishedMerge } from "./changes.js";

/** @type {(memory: Memory) => HTMLElement} */
export const remote = component("memory-remote", (self, life, { botId: bot_id, status }) => {
  const edit = () => openRemote(bot_id, status.now.data?.remote);
  const facts = h("div", { class: "stack" });
  const result = h("p", { role: "status" });
  const sync = async () => {
    result.textContent = "";
    result.textContent = inWords(await call("memory.sync", { bot_id }));
  };
  const action = async () => {
    if (!status.now.data?.remote_unconfirmed) return sync();
    const effect = t(
      "This sends the bot's notes to the repository that it was made from. Go on only if that is yours.",
      "这会把 Bot 的笔记发送到创建它所用的仓库。请仅在该仓库属于你时继续。",
    );
    confirm(t("Sync with this repository?", "与这个仓库同步？"), effect, t("Sync", "同步"), sync);
  };
  const connected = part(
    t("Remote", "远程仓库"),
    button(t("Change", "更改"), edit, { class: "quiet" }),
    form({ submit: t("Sync now", "立即同步"), action }, facts, result),
  );
  const none = empty(
    t("This Memory is only on this machine.", "这份记忆只保存在本机。"),
    t("Give it a Git remote to back it up or to share it.", "设置 Git 远程仓库，即可备份或共享。"),
    button(t("Set a remote", "设置远程仓库"), edit),
  );
  /** @param {MemoryStatus} data */
  const draw = (data) => {
    const distance = dotted(
      data.ahead && counted(data.ahead, "commit", "个提交") + t(" to send", "待发送"),
      data.behind && counted(data.behind, "commit", "个提交") + t(" to merge", "待合并"),
    );
    const what = t(
      "A sync fetches, merges and sends the current branch.",
      "同步会获取、合并并发送当前分支。",
    );
    fill(
      facts,
      h("code", { class: "prose" }, data.remote),
      note(distance || what),
      data.remote_unconfirmed &&
        note(
          t(
            "The bot was made from this repository, and does not sync by itself. If it is yours, choose Change and save it.",
            "Bot 由这个仓库创建，不会自行同步。如果仓库属于你，请点“更改”并保存。",
          ),
        ),
      unfinishedMerge(data),
    );
    return data.remote ? connected : none;
  };
  fill(self, shown(life, status, draw));
});

/** @param {Synced} synced */
function inWords({ outcome, pushed, uncommitted }) {
  if (outcome === "conflicts")
    return t("Nothing was sent, because of conflicts.", "存在冲突，没有发送任何内容。");
  return dotted(
    outcome === "up-to-date"
      ? t("Nothing new came in", "远程没有新内容")
      : t("New commits came in", "已获取新的提交"),
    pushed && t("sent its commits", "已发送本地提交"),
    uncommitted &&
      counted(uncommitted, "uncommitted file", "个未提交的文件") + t(" stayed here", "没有发送"),
  );
}

/** @param {string} bot_id @param {string | null} [value] */
function openRemote(bot_id, value) {
  const url = h("input", {
    value,
    placeholder: "git@host:team/notes.git",
    ...VERBATIM,
  });
  const action = () => call("memory.set_remote", { bot_id, url: url.value.trim() || null });
  const hint = t(
    "With no password or token: Git's own credentials on the host are used. Leave it empty for no remote.",
    "不要包含密码或令牌：会使用主机上 Git 自己的凭据。留空表示不使用远程仓库。",
  );
  openForm(
    { title: t("Remote", "远程仓库"), submit: t("Save", "保存"), action },
    field(t("Git URL", "Git 地址"), url, hint),
  );
}
