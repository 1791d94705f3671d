/** @import { AccountStatus } from "../protocol.js" */
import { botName, named } from "../cards/headline.js";
import { platformName } from "../chat/names.js";
import { h, reconcile } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { section } from "../ui/page.js";
import { empty, shown } from "../ui/states.js";
import { accountHref, facts, linkTag, providersHref, waitingSends } from "./wording.js";

/** @param {AbortSignal} life @param {string} [botId] Shows only this bot's. */
export function accountList(life, botId) {
  const title = t("Accounts", "账号");
  const accounts = new Resource(life, () => call("provider.list", {}), ["providers"]);
  const list = h("ul", { class: "list", "aria-label": title });
  const none = empty(t("No accounts yet", "还没有账号"));
  const add = { class: "button primary", href: providersHref(["new"], { bot: botId }) };
  return section(
    title,
    t(
      "An account lets one bot chat on another platform, or take alerts by webhook.",
      "一个账号让一个 Bot 在其他平台上聊天，或通过 Webhook 接收通知。",
    ),
    shown(life, accounts, (data) => {
      const own = data.accounts.filter((each) => !botId || each.bot_id === botId);
      reconcile(list, own, (each) => each.account_id, accountRow);
      return own.length ? list : none;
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
  return h(
    "li",
    { class: "row" },
    h("div", { class: "grow" }, h("h3", {}, link), line),
    linkTag(account),
  );
}
