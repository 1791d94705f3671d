/** The host's sentences for these are English, and meant for a terminal. */
import { locale, t } from "../core/language.js";
import { Refusal } from "../core/rpc.js";

/** @param {string} code @param {number | null} [retryAt] @returns {string | undefined} */
export function whyNot(code, retryAt) {
  const time = retryAt ? new Date(retryAt * 1000).toLocaleTimeString(locale) : "";
  const unfetched = t(
    "The repository could not be fetched. Check the address, and that the host is online.",
    "无法获取这个仓库。请检查地址，并确认主机已联网。",
  );
  return {
    "rate-limited": t(
      `The index takes no more searches for now. Try again after ${time}.`,
      `索引暂时不再接受搜索，请在 ${time} 之后重试。`,
    ),
    "index-unreachable": t(
      "The index cannot be reached. Check that the host is online.",
      "无法连接索引，请确认主机已联网。",
    ),
    "private-address": t(
      "That address is not on the public internet. You can allow it in Settings, under private addresses.",
      "这个地址不在公网上。可以在设置的“内网地址”中允许它。",
    ),
    "fetch-failed": unfetched,
    "remote-failed": unfetched,
    "remote-denied": t("The repository is gone, or private.", "这个仓库已不存在，或是私有的。"),
  }[code];
}

/** @param {unknown} error @returns {never} */
export function reworded(error) {
  if (!(error instanceof Refusal)) throw error;
  const said = whyNot(error.code, error.details.retry_at);
  throw said ? new Refusal(error.code, said) : error;
}
