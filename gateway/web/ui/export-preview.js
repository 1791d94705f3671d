/** @import { ExportPreview } from "../protocol.js" */
import { ACCESS } from "../audiences/wording.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";

/** What a PersonaBot Export holds, as plain text. @param {ExportPreview} preview */
export function exportPreview({ facts, skills, memory }) {
  const { rules = [], triggers = [], schedules = [] } = facts.policies ?? {};
  const policies = [
    ...rules.map((rule) => `${rule.source_class}: ${rule.mode}`),
    ...triggers.map((each) => `${each.name}: ${each.keywords?.join(", ")}`),
    ...schedules.map((each) => `${each.name}: ${each.text}`),
  ];
  const messages = (facts.channels ?? []).map(({ name, messages: count, redacted }) =>
    t(
      `${name}: ${count}, of which ${redacted} redacted`,
      `${name}：${count} 条，隐去 ${redacted} 条`,
    ),
  );
  const { accounts = [], conversations = [], folders = [] } = facts.access ?? {};
  const used = [
    ...accounts.map(({ account_id: id, platform, name }) => {
      const granted = conversations.filter((each) => each.account_id === id && !each.revoked);
      const lines = granted.map((each) => {
        const access = each.access && ACCESS[each.access].name;
        return [each.name ?? "…", access].filter(Boolean).join(", ");
      });
      return [`${platform}: ${name}`, ...lines].join("\n  ");
    }),
    ...folders.map(({ name }) => t(`Folder: ${name}`, `文件夹：${name}`)),
  ];
  if (facts.admissions)
    messages.push(t(`Inbox: ${facts.admissions}`, `收件箱：${facts.admissions}`));
  if (facts.outbox) messages.push(t(`Outbox: ${facts.outbox}`, `发件箱：${facts.outbox}`));
  return h(
    "div",
    { class: "stack" },
    part(t("Description", "简介"), facts.description),
    part(t("Persona", "人设"), facts.persona),
    part(t("Memory", "记忆"), memory.join("\n")),
    skills.map((skill) => part(skill.path, skill.text)),
    part(t("Rules, triggers and schedules", "规则、触发器和定时任务"), policies.join("\n")),
    part(t("Messages", "消息"), messages.join("\n")),
    part(
      t("It used these, which no import grants", "它用过以下内容，导入不会授予权限"),
      used.join("\n"),
    ),
  );
}

/** @param {string} heading @param {string} text */
function part(heading, text) {
  return text ? h("div", {}, h("h3", {}, heading), h("pre", { dir: "auto" }, text)) : null;
}
