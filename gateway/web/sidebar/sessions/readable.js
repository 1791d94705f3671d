/** What models and tools write as JSON, laid out for a person. Any other text is shown as it is. */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";

/** @param {string} text @returns {Record<string, unknown> | null} */
function fieldsOf(text) {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : null;
  } catch {
    return null;
  }
}

/** @param {string} text */
export function readable(text) {
  const fields = fieldsOf(text);
  if (!fields) return h("pre", { tabindex: 0 }, text);
  const rows = Object.entries(fields).map(([name, value]) => [
    h("dt", { class: "muted" }, name),
    h("dd", { class: "prose" }, typeof value === "string" ? value : JSON.stringify(value, null, 2)),
  ]);
  return rows.length > 0 && h("dl", { class: "fields", tabindex: 0 }, rows);
}

/** Enough for one line. @param {string} text */
export function gist(text) {
  const values = Object.values(fieldsOf(text) ?? { text });
  return values
    .filter((value) => typeof value === "string")
    .join(" · ")
    .slice(0, 300);
}

/**
 * What is said in an input from the host: one quoted item on each line, and then perhaps a task.
 * @param {string} text
 */
export function quotedTexts(text) {
  const gap = text.startsWith("[Host] ") ? text.indexOf("\n\n") : -1;
  if (gap >= 0) return [text.slice(gap + 2)];
  return text.split("\n").flatMap((line) => {
    const { from, name, text: said, instructions } = fieldsOf(line) ?? {};
    const who = from === "human" ? t("You", "你") : name;
    const words = said ?? instructions;
    return typeof words === "string" ? [who ? `${who}${t(": ", "：")}${words}` : words] : [];
  });
}
