/** The settings of a model that few people need. Each is a row of this table. */
/** @import { Model } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Refusal } from "../core/rpc.js";
import { field, select } from "../ui/controls.js";
import { VERBATIM } from "../ui/typing.js";

/** @typedef {{control: HTMLElement, read: () => unknown}} Entry */
/** @typedef {[key: keyof Model, make: (value: any) => Entry, label: string, hint?: string]} Option */

/** @type {Option[]} */
const OPTIONS = [
  [
    "api_key_env",
    text,
    t("Environment variable", "环境变量"),
    t(
      "In place of a saved key: a variable of the host that holds it.",
      "不保存密钥，改从主机的这个环境变量读取。",
    ),
  ],
  [
    "context_tokens",
    number(1),
    t("Context size, in tokens", "上下文长度（token）"),
    t(
      "If empty: what the server says, or else 128,000.",
      "留空则以服务端报告的为准，否则为 128,000。",
    ),
  ],
  ["max_output_tokens", number(1), t("Longest answer, in tokens", "回答长度上限（token）")],
  [
    "reasoning_effort",
    text,
    t("Reasoning effort", "推理强度"),
    t("As the server spells it, such as low or high.", "按服务端的写法填写，例如 low 或 high。"),
  ],
  ["images", yesOrNo, t("Can look at pictures", "能否看图")],
  ["max_concurrent", number(1), t("Most calls at once", "同时调用数上限")],
  ["idle_timeout", number("any"), t("Seconds of silence to bear", "无响应多少秒后放弃")],
  ["reply_timeout", number("any"), t("Seconds for a whole answer", "整个回答最多等待多少秒")],
  [
    "extra_body",
    jsonObject,
    t("More request fields", "附加请求字段"),
    t("A JSON object that is added to each request.", "一个 JSON 对象，会加入每次请求。"),
  ],
];

/** @type {Option[]} */
const ANTHROPIC_OPTIONS = [
  ["anthropic_version", text, t("API version", "API 版本"), t("A date.", "填写日期。")],
  ["cache_markers", box(true), t("Mark what to cache", "标记可缓存的内容")],
  ["anthropic_bearer", box(false), t("Send the key as a bearer token", "以 Bearer 方式发送密钥")],
];

/** @param {Partial<Model>} model @param {HTMLSelectElement} api */
export function modelOptions(model, api) {
  /** @param {Option[]} options */
  const build = (options) =>
    options.map(([key, make, label, hint]) => {
      const { control, read } = make(model[key]);
      return { key, read, element: field(label, control, hint) };
    });
  const [common, anthropic] = [build(OPTIONS), build(ANTHROPIC_OPTIONS)];
  const follow = () => {
    for (const { element } of anthropic) element.hidden = api.value !== "anthropic";
  };
  api.addEventListener("change", follow);
  follow();
  const all = [...common, ...anthropic];
  return {
    elements: all.map((each) => each.element),
    /** @returns {Partial<Model>} */
    read: () => Object.fromEntries(all.map((each) => [each.key, each.read()])),
  };
}

/** @param {string} [value] @returns {Entry} */
function text(value) {
  const control = h("input", { value, ...VERBATIM });
  return { control, read: () => control.value.trim() || null };
}

/** @param {number | "any"} step @returns {(value?: number) => Entry} */
function number(step) {
  return (value) => {
    const control = h("input", { type: "number", value, step, min: step === 1 ? 1 : 0.001 });
    return { control, read: () => (control.value ? control.valueAsNumber : null) };
  };
}

/** @param {boolean} usual @returns {(value?: boolean) => Entry} */
function box(usual) {
  return (checked = usual) => {
    const control = h("input", { type: "checkbox", checked });
    return { control, read: () => control.checked };
  };
}

/** @param {boolean} [value] @returns {Entry} */
function yesOrNo(value) {
  const control = select(
    [
      ["null", t("As is usual for this server", "按该服务的默认情况")],
      ["true", t("Yes", "能")],
      ["false", t("No", "不能")],
    ],
    `${value ?? null}`,
  );
  return { control, read: () => JSON.parse(control.value) };
}

/** @param {object} [value] @returns {Entry} */
function jsonObject(value) {
  const control = h("textarea", { rows: 2, spellcheck: "false" }, value && JSON.stringify(value));
  const read = () => {
    if (!control.value.trim()) return null;
    try {
      if (control.value.trim().startsWith("{")) return JSON.parse(control.value);
    } catch {
      // Told below, like any other text that is not an object.
    }
    const complaint = t(
      'Write the extra request fields as a JSON object, such as {"top_p": 0.9}.',
      '附加请求字段须是 JSON 对象，例如 {"top_p": 0.9}。',
    );
    throw new Refusal("mistyped", complaint);
  };
  return { control, read };
}
