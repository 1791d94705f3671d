/** @import { ExportPreview } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { field, form, select } from "../ui/controls.js";
import { exportPreview } from "../ui/export-preview.js";
import { section } from "../ui/page.js";
import { toast } from "../ui/toast.js";
import { source } from "./backup/source.js";

/** @param {AbortSignal} life */
export function importTab(life) {
  const from = source(
    life,
    t("An export on this device", "本设备上的导出文件"),
    ".botharness-export",
  );
  const found = h("div", { class: "stack" });
  const action = async () => {
    fill(found);
    const path = await from.path();
    const preview = await call("export.inspect", { path });
    const { models } = await call("model.list", {});
    const names = models.map((model) => model.name);
    fill(found, exportPreview(preview), importForm(path, preview, names));
  };
  return section(
    t("Import a bot", "导入 Bot"),
    t(
      "Read what the file holds first: the new bot will follow it. Its schedules start paused.",
      "请先阅读文件内容，新的 Bot 会照此行事。它的定时任务导入后处于暂停状态。",
    ),
    form({ submit: t("Show what it holds", "查看内容"), action }, from.fields),
    found,
  );
}

/** @param {string} path @param {ExportPreview} preview @param {string[]} models */
function importForm(path, { digest, facts }, models) {
  const name = h("input", { required: true, value: facts.name });
  const model = select(models.map((each) => [each, each]));
  const another = h("input", { type: "checkbox" });
  const action = async () => {
    const chosen = { name: name.value, model: model.value, another: another.checked };
    const receipt = await call("export.import", { path, digest, ...chosen });
    if (receipt.repeated) toast(t("You have imported this file before.", "这个文件已经导入过。"));
    go(href(["channel", receipt.dm_channel_id]));
  };
  return form(
    { submit: t("Import", "导入"), action },
    field(t("Name", "名称"), name),
    field(t("Model", "模型"), model),
    field(t("Make one more if it was imported before", "如果已导入过，再创建一个"), another),
  );
}
