/** @import { AccountStatus } from "../protocol.js" */
import { botName, named, platformName } from "../chat/names.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { liveList } from "../ui/live-list.js";
import { section } from "../ui/page.js";
import { empty } from "../ui/states.js";
import { facts, titled } from "../ui/text.js";
import { accountHref, linkTag, providersHref, waitingSends } from "./wording.js";

/** @param {AbortSignal} life @param {string} [botId] Shows only this bot's. */
export function accountList(life, botId) {
  const title = t("Accounts", "账号");
  const accounts = new Resource(life, () => call("provider.list", {}), ["providers"]);

  const add = { class: "button primary", href: providersHref(["new"], { bot: botId }) };
  return section(
    title,
    t(
      "An account lets one bot chat on another platform, or take alerts by webhook.",
      "一个账号让一个 Bot 在其他平台上聊天，或通过 Webhook 接收通知。",
    ),
    liveList(life, accounts, {
      label: title,
      look: "list",
      rows: (data) => data.accounts.filter((each) => !botId || each.bot_id === botId),
      keyOf: (each) => each.account_id,
      build: accountRow,
      none: empty(t("No accounts yet", "还没有账号")),
    }),
    h(
      "div",
      { class: "row wrap" },
      h("a", add, t("Connect a platform", "连接平台")),
      !botId && h("a", { class: "button", href: providersHref(["outbox"]) }, t("Outbox", "发件箱")),
    ),
  );
}

/** @param {AccountStatus} account */
function accountRow(account) {
  const { account_id, bot_id, detail, name, platform } = account;
  const line = facts(platformName(platform), waitingSends(account), detail);
  if (bot_id) line.prepend(named(() => `${botName(bot_id)} · `));
  const link = h("a", { href: accountHref(account_id) }, name);
  return h("li", { class: "row" }, titled(link, line), linkTag(account));
}
