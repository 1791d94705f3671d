import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { searchButton } from "../ui/search-form.js";
import { shownInPlace } from "../ui/states.js";
import { tag } from "../ui/text.js";

/** @param {AbortSignal} life */
export function searchTab(life) {
  const setup = new Resource(life, () => call("web_search.get", {}), ["settings"]);
  return section(
    t("Web search", "网页搜索"),
    t(
      "All bots search with this service, also for their guests. It sees what they search for.",
      "所有 Bot 都用这个服务搜索，为访客搜索时也一样。该服务能看到搜索的内容。",
    ),
    shownInPlace(life, setup, state),
  );
}

/** @param {import("../protocol.js").SearchSetup} setup */
function state({ provider, base_url, key_missing, options }) {
  const title = options.find((each) => each.provider === provider)?.title;
  return h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row wrap" },
      h("strong", {}, title ?? t("No service yet", "还没有选择服务")),
      base_url && h("code", {}, base_url),
      key_missing && tag(t("Its key is missing", "缺少密钥"), "bad"),
    ),
    h(
      "div",
      { class: "row wrap" },
      searchButton(),
      title && button(t("Turn off", "关闭"), turnOff),
    ),
  );
}

const turnOff = () =>
  confirm(
    t("Turn web search off?", "关闭网页搜索？"),
    t("Its key is deleted.", "保存的密钥会被删除。"),
    t("Turn off", "关闭"),
    () => call("web_search.clear", {}),
  );
