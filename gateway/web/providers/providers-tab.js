/** `#/settings/platforms`, and under it `new[/PLATFORM]?bot=ID`, `account/ID` and `outbox`. */
/** @import { Bot } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { icon } from "../ui/icon.js";
import { accountList } from "./account-list.js";
import { accountPage } from "./account-page.js";
import { defaultsSection } from "./defaults.js";
import { outbox } from "./outbox.js";
import { platformChoice, setUp } from "./set-up.js";
import { providersHref } from "./wording.js";

/** @param {AbortSignal} life @param {string[]} path */
export function providersTab(life, [view, id]) {
  const back = h(
    "a",
    { class: "row back", href: providersHref() },
    icon("back"),
    t("All accounts", "全部账号"),
  );
  if (view === "new") return frame(back, id ? setUp(life, id) : platformChoice(life));
  if (view === "account" && id) return frame(back, accountPage(life, id));
  if (view === "outbox") return frame(back, outbox(life));
  return frame(accountList(life), defaultsSection(life));
}

/** For a bot's profile. @param {AbortSignal} life @param {Value<Bot>} bot */
export function botProvidersTab(life, { now: { bot_id } }) {
  return frame(accountList(life, bot_id), outbox(life, bot_id));
}

/** @param {HTMLElement[]} parts */
const frame = (...parts) => h("div", { class: "providers stack" }, parts);
