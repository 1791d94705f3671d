/** What is not committed yet. */
/** @import { MemoryStatus } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */
import { component, fill, h } from "../../core/dom.js";
import { counted, inARow } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { field, form } from "../../ui/controls.js";
import { empty, shownInPlace } from "../../ui/states.js";
import { note } from "../../ui/text.js";
import { toast } from "../../ui/toast.js";
import { diffView } from "./diff.js";
import { polled } from "./polling.js";

/** @type {(memory: Memory) => HTMLElement} */
export const changes = component("memory-changes", (self, life, { botId: bot_id, status }) => {
  self.classList.add("roomy");
  const diff = polled(life, new Resource(life, () => call("memory.diff", { bot_id }), ["memory"]));
  const summary = h("input", { required: true, maxlength: 200 });
  const action = async () => {
    const { files } = await call("memory.commit", { bot_id, message: summary.value.trim() });
    summary.value = "";
    toast(t("Committed ", "已提交 ") + counted(files, "file", "个文件"));
  };
  const commit = form(
    { submit: t("Commit all", "全部提交"), action },
    field(t("Summary of the change", "改动说明"), summary),
  );
  const warnings = h("div", { class: "contents" });
  status.watch(life, ({ data }) => {
    commit.hidden = !(data?.change_count || data?.merging || summary.value);
    fill(warnings, data && [unfinishedMerge(data), leftOut(data)]);
  });
  const none = t("Everything is committed.", "所有改动都已提交。");
  fill(
    self,
    warnings,
    commit,
    shownInPlace(life, diff, (data) => (data.change_count ? diffView(data) : empty(none))),
  );
  status.reload();
});

/** @param {MemoryStatus} status */
export function unfinishedMerge({ merging, conflicts }) {
  if (!conflicts.length)
    return merging && note(t("Commit to finish the merge.", "提交即可完成合并。"));
  const files = inARow(conflicts);
  const advice = t(
    `Both sides changed ${files}. Ask the bot to resolve that, or edit the markers out in the Memory's folder, then commit. To give up the merge, restore the checkpoint before it.`,
    `双方都修改了 ${files}。可以让 Bot 解决，或在记忆的文件夹中去掉冲突标记后提交。要放弃合并，请恢复到合并前的检查点。`,
  );
  return h("p", { class: "problem" }, advice);
}

/** @param {MemoryStatus} status */
function leftOut({ left_out: paths }) {
  const lead = t("Too large or unreadable, so left out: ", "因过大或无法读取而未包含：");
  return paths.length > 0 && note(lead + inARow(paths));
}
