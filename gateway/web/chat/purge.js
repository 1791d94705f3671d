/** Content Purge of one message: the report, then the Human's word. */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { field } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";

/** @param {string} channelId @param {string} messageId */
export async function openPurge(channelId, messageId) {
  const selection = { channel_id: channelId, message_ids: [messageId] };
  const report = await call("purge.report", { selection });
  const { attachments, sessions, repeats, confirmation } = report;
  const files = report.files.map(({ path }) => ({ path, box: h("input", { type: "checkbox" }) }));
  const action = async () => {
    for (const { path, box } of files) {
      if (box.checked) await call("purge.file", { selection, path });
    }
    await call("purge.run", { selection, confirmation });
    location.reload(); // The page holds copies of its own.
  };
  const left = [
    ...repeats.map(({ excerpt }) => t(`Another message: ${excerpt}`, `另一条消息：${excerpt}`)),
    ...report.exports.map((path) => t(`An export: ${path}`, `导出文件：${path}`)),
    report.shared_attachments && t("Files that are also elsewhere.", "别处也在使用的文件。"),
    !report.searched_all_files && t("Files that could not be searched.", "无法搜索的文件。"),
    t(
      report.beyond_recall?.join(" ") ?? "",
      "已有的备份和导出、已发给模型服务商或其他平台的内容、Git 历史、Bot 的转述，以及磁盘快照。",
    ),
  ];
  const title = t("Purge this message?", "清除这条消息？");
  const removed = t(
    `Its text goes for good, with its files (${attachments}) and its quotes in Sessions (${sessions.length}). Every bot's work is interrupted.`,
    `将永久清除它的文字、附件（${attachments}）和会话中的引用（${sessions.length}）。所有 Bot 的工作都会中断。`,
  );
  const records = Object.entries(report.records)
    .map(([name, count]) => `${name.replaceAll("_", " ")} (${count})`)
    .join(", ");
  const items = left.filter(Boolean).map((line) => h("li", { dir: "auto" }, `${line}`));
  openForm(
    { title, submit: t("Purge", "清除"), action, danger: true },
    h("p", {}, removed),
    records &&
      h("p", {}, t(`Quotes also go from: ${records}.`, `还会清除以下记录中的引用：${records}。`)),
    files.map(({ path, box }) => field(t(`Also from ${path}`, `同时从 ${path} 中清除`), box)),
    h("p", {}, t("These copies stay:", "以下副本会保留：")),
    h("ul", {}, items),
  );
}
