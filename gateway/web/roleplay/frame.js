/** What the pages of the Stories area share. */
/** @import { Child } from "../core/dom.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { notFound, pageBody, topBar } from "../ui/page.js";
import { tabBar } from "../ui/tab-bar.js";
import { importButton, imports } from "./library/importing.js";
import { EVERY_KIND, KINDS, libraryHref } from "./library/kinds.js";

/** @param {AbortSignal} life @param {string} tab A kind, or empty. @param {Child} create @param {Child[]} children */
export function tabbed(life, tab, create, ...children) {
  const name = t("Stories", "故事");
  /** @type {[string, string, boolean][]} */
  const kinds = EVERY_KIND.map((kind) => [libraryHref(kind), KINDS[kind].many, kind === tab]);
  return [
    topBar(name, { after: [h("span", { class: "grow" }), importButton(), create].flat(2) }),
    tabBar({
      label: t("Stories and library", "故事与资料库"),
      links: [[href(["stories"]), name, !tab], ...kinds],
    }),
    pageBody(imports(life), ...children),
  ];
}

export const gone = () =>
  notFound(
    t("There is nothing here.", "这里没有内容。"),
    t("It may have been deleted.", "它可能已被删除。"),
    h("a", { href: href(["stories"]) }, t("Go to your stories", "回到故事列表")),
  );
