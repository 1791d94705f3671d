/** Adding or editing a model, in the first run and in Settings alike. */
/** @import { Child } from "../core/dom.js" */
/** @import { Model, ServerPreset } from "../protocol.js" */
/** @import { ModelFields } from "./model-fields.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { models } from "../core/models.js";
import { call, Refusal } from "../core/rpc.js";
import { form } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { modelFields } from "./model-fields.js";

/**
 * The host tries the model before it saves it, so one that does not work is never kept.
 * @param {ServerPreset[]} servers
 * @param {{submit: string, saved: (name: string) => unknown, existing?: Model, beside?: Child}} how
 */
export function modelForm(servers, { submit, saved, existing, beside }) {
  const slot = h("div", { class: "contents" });
  const progress = h("p", { class: "muted progress", role: "status" });
  /** @type {ModelFields | undefined} */
  let fields;
  /** Each server has its own fields, so a key never follows a change of mind to another. */
  /** @type {Map<ServerPreset | undefined, ModelFields>} */
  const begun = new Map();

  /** @param {ServerPreset | undefined} server */
  const choose = (server) => {
    fields = begun.get(server) ?? modelFields(server, existing);
    begun.set(server, fields);
    fill(slot, fields.element);
  };

  /** @param {AbortSignal} wanted */
  const action = async (wanted) => {
    const params = /** @type {ModelFields} */ (fields).read();
    if (params.test)
      progress.textContent = t(`Trying ${params.model}…`, `正在试用 ${params.model}…`);
    try {
      await call("model.add", params, wanted);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "address-changed")) throw withAdvice(error);
      fields?.askToResend?.();
      const choice = t(
        `Nothing was sent: the saved key or headers were not given for ${params.base_url}. Replace or forget them, or tick the box to send them there.`,
        `没有发送任何内容：已保存的密钥或请求头不是为 ${params.base_url} 填写的。请替换或删除它们，或勾选上面的选项以发送。`,
      );
      throw new Refusal(error.code, choice);
    } finally {
      progress.textContent = "";
    }
    await models.reload();
    await saved(params.name);
  };

  if (existing) choose(servers.find((server) => server.name === existing.preset));
  return form(
    { submit, action, beside: [beside, progress].flat(2) },
    !existing && serverChoice(servers, choose),
    slot,
  );
}

/** A failure of a model call, led by what to do about it. @param {unknown} error */
export function withAdvice(error) {
  if (!(error instanceof Refusal)) return error;
  const lead = {
    "model-unavailable": t(
      "The server turned this down. Check the key, the model name and your account.",
      "服务拒绝了请求。请检查密钥、模型名称和账户状态。",
    ),
    "model-unreachable": t(
      "The model gave no answer. Check the address, and that its server is running.",
      "模型没有应答。请检查地址，并确认服务正在运行。",
    ),
    "model-rejected": t(
      "The server did not accept the request. Check the model name, and that it can use tools.",
      "服务不接受这个请求。请检查模型名称，并确认它支持工具调用。",
    ),
  }[error.code];
  return lead ? new Refusal("model-failed", `${lead} (${withoutCommands(error.message)})`) : error;
}

/** @param {ServerPreset[]} servers @param {(server: ServerPreset | undefined) => void} choose */
function serverChoice(servers, choose) {
  const isDemo = (/** @type {ServerPreset} */ server) => server.api === "demo";
  const inOrder = [
    ...servers.filter((each) => !isDemo(each)),
    undefined,
    ...servers.filter(isDemo),
  ];
  const cards = inOrder.map((server) => {
    const [title, note] = describe(server);
    const onchange = () => choose(server);
    return h(
      "label",
      {},
      h("input", { type: "radio", name: "server", required: true, onchange }),
      h("strong", {}, title),
      h("span", { class: "muted small" }, note),
    );
  });
  const legend = h("legend", { class: "unseen" }, t("Where the model runs", "模型来源"));
  return h("fieldset", { class: "server-choice" }, legend, cards);
}

/** @param {ServerPreset | undefined} server */
function describe(server) {
  if (!server) return [t("Another server", "其他服务"), t("Any compatible API", "任何兼容的接口")];
  if (server.api === "demo") {
    return [t("Scripted demo", "脚本演示"), t("Not an AI, no key", "不是 AI，无需密钥")];
  }
  const needs = server.api_key_env
    ? t("Needs a key", "需要密钥")
    : t("On your machine", "在你的机器上运行");
  return [server.title, needs];
}
