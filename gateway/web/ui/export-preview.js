/** @import { ExportPreview } from "../protocol.js" */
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
  return h(
    "div",
    { class: "stack" },
    part(t("Description", "简介"), facts.description),
    part(t("Persona", "人设"), facts.persona),
    part(t("Memory", "记忆"), memory.join("\n")),
    skills.map((skill) => part(skill.path, skill.text)),
    part(t("Rules, triggers and schedules", "规则、触发器和定时任务"), policies.join("\n")),
    part(t("Messages", "消息"), messages.join("\n")),
  );
}

/** @param {string} heading @param {string} text */
function part(heading, text) {
  return text ? h("div", {}, h("h3", {}, heading), h("pre", { dir: "auto" }, text)) : null;
}
