/** @import { Bot } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { go } from "../core/route.js";
import { call } from "../core/rpc.js";
import { button, field } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { whatEnds } from "./what-ends.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function archiveTab(life, bot) {
  const toggle = h("div");
  bot.watch(life, ({ bot_id, paused }) =>
    patch(
      toggle,
      paused === "archived"
        ? button(t("Unarchive", "取消归档"), () => call("bot.unarchive", { bot_id }))
        : button(t("Archive", "归档"), () => call("bot.archive", { bot_id })),
    ),
  );
  const remove = button(t("Delete…", "删除…"), () => askToDelete(bot.now));
  return [
    section(
      t("Archive", "归档"),
      t(
        "Stops all its work and closes its Inbox. Nothing is deleted, and unarchiving resumes nothing.",
        "停止它的所有工作并关闭收件箱。不会删除任何内容，取消归档也不会恢复之前的工作。",
      ),
      toggle,
    ),
    section(
      t("Delete", "删除"),
      t("This cannot be undone. Its messages stay.", "此操作无法撤销。它的消息会保留。"),
      h("div", {}, remove),
    ),
  ];
}

/** @param {Bot} bot */
function askToDelete({ bot_id, name }) {
  const memory = h("input", { type: "checkbox" });
  const purge = h("input", { type: "checkbox" });
  const action = async () => {
    await call("bot.delete", { bot_id, memory: memory.checked, purge: purge.checked });
    go("#/");
  };
  const title = t(`Delete ${name}?`, `删除 ${name}？`);
  openForm(
    { title, submit: t("Delete", "删除"), action, danger: true },
    h("p", {}, t("This cannot be undone. Its messages stay.", "此操作无法撤销。它的消息会保留。")),
    whatEnds(bot_id),
    field(t("Also remove its Memory", "同时删除记忆"), memory),
    field(
      t(
        "Also purge its Sessions, usage, scratch folders and desktop files",
        "同时清除会话、用量、临时文件夹和桌面文件",
      ),
      purge,
    ),
  );
}
