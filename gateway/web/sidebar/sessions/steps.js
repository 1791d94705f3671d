/** One event of a Session's log, for a person. What is long is folded, and built once opened. */
/** @import { Child } from "../../core/dom.js" */
/** @import { Input, Logged, Response, ToolCall, ToolResult, TurnEnded } from "../../protocol.js" */

import { fill, h } from "../../core/dom.js";
import { compact, counted, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { withoutCommands } from "../../ui/errors.js";
import { markdown } from "../../ui/markdown.js";
import { dotted, note, tag } from "../../ui/text.js";
import { gist, quotedTexts, readable } from "./readable.js";

const LONG_TEXT = 1200;

/** @type {Record<Input["cause"], string>} */
const CAUSES = {
  human: t("Inbox", "收件箱"),
  person: t("Inbox", "收件箱"),
  inbox: t("Inbox", "收件箱"),
  request: t("Request", "任务要求"),
  reminder: t("Reminder", "提醒"),
  objection: t("Objection", "异议"),
  summary: t("Summary", "摘要"),
  host: t("From the host", "主机通知"),
};

/** @param {Logged} logged @returns {HTMLElement} */
export function step({ at, event }) {
  /** @param {string} kind @param {Child[]} children */
  const row = (kind, ...children) => h("li", { class: kind }, ...children);
  switch (event.type) {
    case "turn-started":
      return row(
        "turn muted small",
        dotted(t(`Turn ${event.turn}`, `第 ${event.turn} 轮`), moment(at)),
      );
    case "turn-resumed":
      return row("", note(t("The turn went on after a restart.", "重启后继续这一轮。")));
    case "forgot":
      return row("", note(t("A purge ended this context.", "一次清除结束了此上下文。")));
    case "left-out":
      return row(
        "",
        note(
          t(
            "From here on, what the model's server refuses is left out.",
            "此后，模型服务拒绝的内容不再发送。",
          ),
        ),
      );
    case "turn-ended":
      return row("", ending(event));
    case "epoch-started": {
      const tools = counted(event.tools.length, "tool", "个工具");
      const front = () => [
        note(event.model),
        h("pre", {}, event.system),
        note(event.tools.map((tool) => tool.name).join(", ")),
      ];
      return row("", fold(t("Instructions", "系统指令"), tools, front));
    }
    case "input":
      return row("input", input(event));
    case "response":
      return row("", response(event));
    case "tool-result":
      return row(
        "",
        fold(t("Result", "结果"), gist(event.content), () => outcome(event)),
      );
    case "replaced": {
      const name =
        event.reason === "fork" ? t("Copied history", "复制的历史") : t("Compacted", "已压缩");
      const kept = counted(event.entries.length, "step", "个步骤");
      const entries = () =>
        h(
          "ol",
          {},
          event.entries.map((each) => step({ seq: 0, at, event: each })),
        );
      return row("", fold(name, t(`It goes on from ${kept}`, `从 ${kept}继续`), entries));
    }
    default:
      return row("");
  }
}

/** @type {WeakMap<Element, (result: ToolResult) => void>} */
const unanswered = new WeakMap();

/** Puts a result under its call, once. @param {Element} list @param {ToolResult} result */
export function settle(list, result) {
  const call = list.querySelector(`:scope > li > [data-call="${CSS.escape(result.call_id)}"]`);
  if (!call) return;
  unanswered.get(call)?.(result);
  unanswered.delete(call);
}

/** @param {Child} name @param {string} preview @param {() => Child} content */
function fold(name, preview, content) {
  const body = h("div", { class: "stack" });
  const ontoggle = () => body.firstChild || fill(body, content());
  const summary = h(
    "summary",
    {},
    h("strong", {}, name),
    h("span", { class: "muted clip grow" }, preview),
  );
  return h("details", { class: "fold", ontoggle }, summary, body);
}

/** @param {Input} event */
function input({ text, cause }) {
  const isPlain = !text.startsWith("[Host] ");
  if (isPlain && cause === "host") return null; // The time that follows plain messages.
  const said = isPlain && cause === "human" ? [`${t("You: ", "你：")}${text}`] : quotedTexts(text);
  const exact = () => h("pre", {}, text);
  const whole = () => [
    ...said.map((line) => h("p", { class: "prose", dir: "auto" }, line)),
    said.length ? fold(t("As the model read it", "模型读到的原文"), "", exact) : exact(),
  ];
  return fold(
    CAUSES[cause],
    (said.join(" · ") || text.replace("[Host] ", "")).slice(0, 300),
    whole,
  );
}

/** @param {Response} event */
function response({ blocks, usage, stop = "complete" }) {
  const shown = blocks.map((block) => {
    if (block.type === "tool-call") return toolCall(block);
    const [text, start] = [block.text, block.text.slice(0, 300)];
    if (!text.trim()) return null;
    if (block.type === "reasoning")
      return fold(t("Reasoning", "思考"), start, () => h("p", { class: "prose muted" }, text));
    return text.length > LONG_TEXT
      ? fold(t("Text", "文本"), start, () => markdown(text))
      : markdown(text);
  });
  const { input_tokens: read, cache_read_tokens: cached, output_tokens: written } = usage ?? {};
  const cost = dotted(
    read && t(`${compact(read)} tokens in`, `输入 ${compact(read)} token`),
    cached && t(`${compact(cached)} cached`, `缓存 ${compact(cached)}`),
    written && t(`${compact(written)} out`, `输出 ${compact(written)}`),
    stop !== "complete" && t("cut off at the output limit", "因达到输出上限而中断"),
  );
  return [...shown, cost && h("p", { class: "cost muted small" }, cost)];
}

/** @param {ToolCall} call */
function toolCall({ id, name, arguments: given }) {
  const result = h("div", { class: "stack" }, note(t("No result yet.", "还没有结果。")));
  /** @type {ToolResult | undefined} */
  let known;
  const showResult = () => known && fill(result, outcome(known));
  const made = fold(h("code", {}, name), gist(given), () => {
    showResult();
    return [readable(given), result];
  });
  const mark = tag("…");
  made.firstElementChild?.append(mark);
  made.dataset.call = id;
  unanswered.set(made, (answer) => {
    known = answer;
    mark.replaceWith(answer.is_error ? tag(t("Failed", "失败"), "bad") : "");
    if (result.isConnected) showResult();
  });
  return made;
}

/** @param {ToolResult} result */
function outcome({ content, images = [] }) {
  const pictures = images.length > 0 && note(counted(images.length, "picture", "张图片"));
  return [h("strong", { class: "small" }, t("Result", "结果")), readable(content), pictures];
}

/** @param {TurnEnded} event */
function ending({ outcome, failure }) {
  if (outcome === "failed")
    return h(
      "p",
      { class: "problem" },
      dotted(t("The turn failed", "这一轮失败了"), withoutCommands(failure?.detail ?? "")),
    );
  const words = {
    completed: t("The turn ended.", "本轮结束。"),
    cancelled: t("The turn was stopped.", "本轮已被停止。"),
    interrupted: t("The turn was interrupted.", "本轮被打断。"),
  };
  return note(dotted(words[outcome], withoutCommands(failure?.detail ?? "")));
}
