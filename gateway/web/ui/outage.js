/** What a bot does about a model that is out, in words. */
/** @import { Outage, OutageCause } from "../protocol.js" */
import { dayName, moment, timeOfDay } from "../core/format.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button } from "./controls.js";

/** @type {Record<OutageCause, string>} */
const CAUSES = {
  silent: t("is silent", "没有响应"),
  unreachable: t("is down", "无法连接"),
  "rate-limited": t("is rate-limited", "被限流"),
  "no-credit": t("is out of credit", "余额不足"),
  unusable: t("is unusable", "不可用"),
};

/** @param {number} seconds */
const when = (seconds) =>
  dayName(seconds) === dayName(Date.now() / 1000) ? timeOfDay(seconds) : moment(seconds);

/** @param {Outage} outage */
export function outageName({ fallback, retry_at }) {
  if (fallback) return t(`On the fallback ${fallback}`, `正在使用备用模型 ${fallback}`);
  return retry_at
    ? t(`Waits for its model until ${when(retry_at)}`, `等待模型恢复，${when(retry_at)} 重试`)
    : t("Waits for its model", "等待模型恢复");
}

/** @param {string} bot_id @param {Outage} outage */
export const tryNow = (bot_id, { fallback }) =>
  button(fallback ? t("Return now", "立即切回") : t("Try now", "立即重试"), () =>
    call("bot.resume", { bot_id }),
  );

/** @param {Outage} outage */
export function describeOutage(outage) {
  const { model, cause, since, fallback, retry_at, calling } = outage;
  const why = t(
    `${outageName(outage)}: ${model} ${CAUSES[cause]}, since ${when(since)}.`,
    `${outageName(outage)}：${model} 自 ${when(since)} 起${CAUSES[cause]}。`,
  );
  if (fallback) return why + t(" It returns by itself.", "恢复后会自动切回。");
  return retry_at || calling ? why : why + t(" It has stopped trying.", "已停止重试。");
}
