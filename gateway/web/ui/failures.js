/** Why a model call or a turn failed, for a bot's notice and for a story alike. */
import { t } from "../core/language.js";

/** The server's status says more than the code. @type {Record<string, string>} */
const BY_STATUS = {
  "model-unavailable 401": t("The model's server refused its key.", "模型服务不接受这个密钥。"),
  "model-unavailable 402": t("The model's account is out of credit.", "模型账户的额度已用完。"),
  "model-unavailable 404": t("The server has no model of that name.", "服务上没有这个名称的模型。"),
  "model-unreachable 429": t("The model's server is limiting requests.", "模型服务正在限流。"),
};

/** @type {Record<string, string>} */
const BY_CODE = {
  "model-unavailable": t("The model cannot be used.", "无法使用这个模型。"),
  "model-unreachable": t("The model did not answer.", "模型没有响应。"),
  "model-rejected": t("The model's server refused the request.", "模型服务拒绝了这次请求。"),
  "model-removed": t("Its model was removed. Choose another.", "它的模型已被移除，请另选一个。"),
  "reasoning-refused": t(
    "The model's server refused its earlier reasoning.",
    "模型服务不再接受它之前的思考内容。",
  ),
  "no-reply": t("The model wrote no reply.", "模型没有写出回复。"),
  "state-refused": t(
    "The model could not describe valid changes to the state.",
    "模型没能给出有效的状态改动。",
  ),
  "slow-lore": t(
    "The lore took too long to search. Simplify its patterns.",
    "检索设定耗时过长，请简化其中的正则表达式。",
  ),
  "context-full": t(
    "This is more than the model can read at once.",
    "内容超出了模型一次能读的上限。",
  ),
  "output-limit": t("The reply ran past the length limit.", "回复超出了长度上限。"),
  "step-limit": t("The model did not manage to finish.", "模型没能完成回复。"),
  "machine-unavailable": t("Its Machine could not be used.", "无法使用它的机器。"),
  crashed: t("The host ran into an internal error.", "主机遇到了内部错误。"),
};

/** Nothing, for a code that is no failure. @param {{code: string, status?: number | null}} failure */
export const causeOf = ({ code, status }) => BY_STATUS[`${code} ${status}`] ?? BY_CODE[code];
