/** A bot's Memory: its files, what has changed, and the ways back. */
/** @import { MemoryStatus } from "../../protocol.js" */
/** @import { Subject } from "../channel-sidebar.js" */
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call, Refusal } from "../../core/rpc.js";
import { asked, chosen, queryTabs, routed } from "../location.js";
import { changes } from "./changes.js";
import { checkpointList, checkpointView } from "./checkpoints.js";
import { fileEditor } from "./file-editor.js";
import { fileTree } from "./file-tree.js";
import { fileView } from "./file-view.js";
import { commitView, history } from "./history.js";
import { newHistoryButton } from "./new-history.js";
import { polled } from "./polling.js";
import { remote } from "./remote.js";

/** @typedef {{botId: string, status: Resource<MemoryStatus>}} Memory */

const NAMES = {
  files: t("Files", "文件"),
  changes: t("Changes", "改动"),
  history: t("History", "历史"),
  checkpoints: t("Checkpoints", "检查点"),
  sync: t("Sync", "同步"),
};
const KEYS = ["view", "file", "edit", "revision", "commit", "checkpoint"];

/** @type {(subject: Subject) => HTMLElement} */
export const memoryTab = component("memory-tab", (self, life, { botId }) => {
  const load = () => call("memory.status", { bot_id: botId });
  const memory = { botId, status: polled(life, new Resource(life, load, ["memory"])) };
  const bar = queryTabs(life, t("Memory", "记忆"), "view", NAMES);
  const count = h("span", { class: "badge" });
  bar.children[1].append(count);
  memory.status.watch(life, ({ data }) => {
    count.textContent = `${data?.change_count}`;
    count.hidden = !data?.change_count;
  });
  const repair = h(
    "div",
    { class: "caution stack", hidden: true },
    h("p", {}, t("This Memory's history is damaged.", "这份记忆的历史已损坏。")),
    h(
      "div",
      {},
      newHistoryButton(botId, () => memory.status.reload()),
    ),
  );
  memory.status.watch(life, ({ error }) => {
    repair.hidden = !(error instanceof Refusal && error.code === "memory-broken");
  });
  fill(
    self,
    bar,
    repair,
    routed(life, KEYS, () => viewOf(memory)),
  );
});

/** @param {Memory} memory */
function viewOf(memory) {
  switch (chosen("view", NAMES)) {
    case "changes":
      return changes(memory);
    case "history":
      return (asked("commit") ? commitView : history)(memory);
    case "checkpoints":
      return (asked("checkpoint") ? checkpointView : checkpointList)(memory);
    case "sync":
      return remote(memory);
    default:
      return (asked("edit") ? fileEditor : asked("file") ? fileView : fileTree)(memory);
  }
}
