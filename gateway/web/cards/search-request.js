/** A bot wants to search the web, and no service has been picked. */
/** @import { HumanItem } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { markdown } from "../ui/markdown.js";
import { searchButton } from "../ui/search-form.js";
import { advised, choice } from "./actions.js";

/** @param {HumanItem} item */
export function searchRequestParts(item) {
  return advised(
    h("div", {}, markdown(item.excerpt ?? "")),
    t("All your bots will use the service that you pick.", "所有 Bot 都会使用你选择的服务。"),
    searchButton(),
    choice(item, "decline", t("Decline", "拒绝")),
  );
}
