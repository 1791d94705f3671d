/** Content Purge: which messages, then the report, then the Human's word. */
/** @import { Selection } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { progressBar } from "../settings/backup/progress.js";
import { button, field, select } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { toast } from "../ui/toast.js";
import { purgeReport } from "./purge-report.js";

const SLOW_MS = 1000;
const LISTED = 30;
const EXCERPT_CHARACTERS = 100;

/** @param {string} channelId @param {string} messageId */
export function openPurge(channelId, messageId) {
  return openReport({ channel_id: channelId, message_ids: [messageId] });
}

/** @param {string} channelId @param {string[]} chosen The list is of the messages around these. */
async function openPurgeChoice(channelId, chosen = []) {
  const around = chosen[0] ?? null;
  const page = await call("channel.timeline", { channel_id: channelId, limit: LISTED, around });
  const listed = page.messages.map(({ message_id: id, text, attachments }) => ({
    id,
    label:
      text.slice(0, EXCERPT_CHARACTERS) || (attachments?.[0]?.name ?? t("A message", "一条消息")),
    box: h("input", { type: "checkbox", checked: chosen.includes(id) }),
  }));
  const [since, until] = [0, 1].map(() => h("input", { type: "datetime-local" }));
  const boxes = listed.map(({ label, box }) => field(label, box));
  const some = h("div", { class: "stack" }, boxes);
  const times = [field(t("From", "从"), since), field(t("Up to", "到"), until)];
  const range = h("div", { class: "stack", hidden: true }, times);
  const onchange = () => {
    some.hidden = how.value !== "some";
    range.hidden = how.value !== "range";
  };
  const how = select(
    [
      ["some", t("Those that I tick", "我勾选的消息")],
      ["range", t("Those of a time", "一段时间内的消息")],
      ["all", t("The whole conversation", "整个对话")],
    ],
    "some",
    { onchange },
  );
  const action = () =>
    openReport({
      channel_id: channelId,
      message_ids: some.hidden ? [] : listed.filter(({ box }) => box.checked).map(({ id }) => id),
      whole_channel: how.value === "all",
      ...(range.hidden ? {} : { since: moment(since, 0), until: moment(until, 59_999) }),
    });
  const title = t("Purge messages", "清除消息");
  const submit = t("Show what would go", "查看将清除的内容");
  openForm({ title, submit, action }, field(t("Which messages", "哪些消息"), how), some, range);
}

/** In the browser's time zone, as the timeline is. @param {HTMLInputElement} input @param {number} laterMs */
const moment = ({ value }, laterMs) =>
  value ? new Date(Date.parse(value) + laterMs).toISOString() : null;

/** @param {Selection} selection */
async function openReport(selection) {
  const slow = setTimeout(() => toast(t("Looking for copies…", "正在查找副本…")), SLOW_MS);
  const report = await call("purge.report", { selection }).finally(() => clearTimeout(slow));
  const { view, ticked } = purgeReport(report, async () => {
    await openReport({ ...selection, thorough: true });
    dialog.close();
  });
  const progress = progressBar();
  const action = async () => {
    const { repeats, files, matches, keep } = ticked();
    if (repeats.length) {
      // They have copies of their own, which the Human has not seen yet.
      const ids = [...(selection.source_event_ids ?? []), ...repeats];
      return openReport({ ...selection, source_event_ids: ids });
    }
    await progress.during(t("Purging…", "正在清除…"), async () => {
      for (const path of files) await call("purge.file", { selection, path });
      await call("purge.run", {
        selection,
        confirmation: report.confirmation,
        also: matches,
        keep,
      });
    });
    location.reload(); // The page holds copies of its own.
  };
  const more = button(t("Choose other messages…", "选择其他消息…"), async () => {
    await openPurgeChoice(selection.channel_id ?? "", selection.message_ids);
    dialog.close();
  });
  const count = report.messages;
  const title = t(
    count === 1 ? "Purge this message?" : `Purge ${count} messages?`,
    `清除 ${count} 条消息？`,
  );
  const how = { title, submit: t("Purge", "清除"), action, danger: true };
  const dialog = openForm(how, view, h("div", {}, more), progress.element);
}
