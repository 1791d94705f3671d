/** @import { Value } from "../core/value.js" */
/** @import { Bot, Redaction } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { destination } from "../settings/backup/saving.js";
import { field, form } from "../ui/controls.js";
import { streamDownload } from "../ui/download.js";
import { exportPreview } from "../ui/export-preview.js";
import { section } from "../ui/page.js";

/** @type {[Redaction, string][]} */
const REDACTIONS = [
  ["human", t("Hold back what I wrote", "隐去我写的内容")],
  ["others", t("Hold back what others wrote", "隐去其他人写的内容")],
  ["files", t("Hold back attachments", "隐去附件")],
];

const box = () => h("input", { type: "checkbox" });

/** @param {HTMLTextAreaElement} area */
const lines = (area) => area.value.split("\n").filter((line) => line.trim());

/** @param {AbortSignal} _life @param {Value<Bot>} bot */
export function exportTab(_life, bot) {
  const { bot_id, name, dm_channel_id } = bot.now;
  const to = destination(t("Save to", "保存到"));
  to.input.value = `~/${name}.botharness-export`;
  const [memory, groups] = [h("textarea", { rows: 2 }), h("textarea", { rows: 2 })];
  const [dm, attention, policies, outbox, access] = [box(), box(), box(), box(), box()];
  const redactions = REDACTIONS.map(([kind, label]) => ({ kind, label, input: box() }));
  const result = h("div", { class: "stack", role: "status" });
  const action = async () => {
    fill(result);
    const done = await call("export.create", {
      bot_id,
      path: to.path(),
      memory: lines(memory),
      channel_ids: [...(dm.checked ? [dm_channel_id] : []), ...lines(groups)],
      attention: attention.checked,
      policies: policies.checked,
      outbox: outbox.checked,
      access: access.checked,
      redact: redactions.filter(({ input }) => input.checked).map(({ kind }) => kind),
    });
    if (done.url) await streamDownload(done.url);
    const saved = done.url
      ? t("Your browser is downloading it. It holds:", "浏览器正在下载。文件包含：")
      : t(`Saved: ${done.path}`, `已保存：${done.path}`);
    fill(
      result,
      h("p", {}, saved),
      done.left_out.map((each) => h("p", { class: "muted" }, t("Left out: ", "未包含："), each)),
      exportPreview(done.preview),
    );
  };
  return section(
    t("Export", "导出"),
    t(
      "A file to give to somebody else. It holds the name, description, avatar and persona, and only what you add.",
      "一个可以交给别人的文件，包含名称、简介、头像和人设，其余内容由你选择。",
    ),
    form(
      { submit: t("Export", "导出"), action },
      to.fields,
      field(
        t("Memory files and folders", "记忆中的文件和文件夹"),
        memory,
        t("One a line. A dot stands for all.", "每行一个。一个点表示全部。"),
      ),
      field(t("Your conversation with it", "你和它的对话"), dm),
      field(
        t("Conversations of groups", "群组对话"),
        groups,
        t("One name a line.", "每行一个名称。"),
      ),
      redactions.map(({ label, input }) => field(label, input)),
      field(t("What became of its Inbox items", "收件箱条目的处理结果"), attention),
      field(t("Rules, triggers and schedules", "规则、触发器和定时任务"), policies),
      field(t("What it sent to other platforms", "它发往其他平台的消息"), outbox),
      field(t("The names of its accounts and folders", "它的账号和文件夹的名称"), access),
    ),
    result,
  );
}
