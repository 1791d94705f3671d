/** The search and its results. The words and the order are the URL's query. */
/** @import { Listing, ListingOrder, Listings, Ware } from "../protocol.js" */
import { component, fill, h } from "../core/dom.js";
import { compact, counted, dayName, moment } from "../core/format.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { Pages } from "../core/resource.js";
import { go, href, hrefWith, route } from "../core/route.js";
import { call } from "../core/rpc.js";
import { settings } from "../core/team.js";
import { INDEX_WORDS } from "../settings/setting-words.js";
import { button, field, select } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { openForm } from "../ui/overlays.js";
import { empty } from "../ui/states.js";
import { facts } from "../ui/text.js";
import { VERBATIM } from "../ui/typing.js";
import { reworded, whyNot } from "./wording.js";

/** Where a repository's page goes back to. */
export const lastList = {
  bot: href(["marketplace", "bots"]),
  skill: href(["marketplace", "skills"]),
};

/** @type {[ListingOrder, string][]} */
const ORDERS = [
  ["best", t("Best match", "最佳匹配")],
  ["stars", t("Most stars", "星标最多")],
  ["updated", t("Last updated", "最近更新")],
];

/** @param {URLSearchParams} query */
const orderIn = (query) => ORDERS.find(([name]) => name === query.get("order"))?.[0] ?? "best";

/** @param {Ware} kind @param {string} url */
const pageOf = (kind, url) => href(["marketplace", `${kind}s`, url]);

/** GitHub allows ten searches a minute, so typing makes none. @param {AbortSignal} life @param {Ware} kind */
export function browsing(life, kind) {
  const label = t("Words, or a repository's URL", "关键词或仓库地址");
  const words = h("input", {
    type: "search",
    class: "grow",
    placeholder: label,
    "aria-label": label,
  });
  const apply = () => {
    const q = words.value.trim();
    go(/^https?:\/\/\S+$/.test(q) ? pageOf(kind, q) : hrefWith({ q, order: order.value }));
  };
  const order = select(ORDERS, "best", { "aria-label": t("Order", "排序"), onchange: apply });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    apply();
  };
  const submit = h("button", { type: "submit", class: "primary" }, t("Search", "搜索"));
  const outcome = h("div");
  const here = route.now.path.join("/");
  const draw = () => {
    const { path, query } = route.now;
    if (path.join("/") !== here || !settings.now.data) return;
    const asked = {
      kind,
      text: query.get("q") ?? "",
      order: orderIn(query),
      index: settings.now.data.marketplace_index,
    };
    reconcile(outcome, [asked], () => "results", results);
  };
  route.watch(life, ({ path, query }) => {
    if (path.join("/") !== here) return;
    lastList[kind] = location.hash;
    words.value = query.get("q") ?? "";
    order.value = orderIn(query);
    draw();
  });
  settings.watch(life, draw);
  return [
    h("form", { class: "row wrap", role: "search", onsubmit }, words, order, submit),
    outcome,
    h(
      "div",
      { class: "row wrap" },
      h(
        "p",
        { class: "muted small grow" },
        t(
          "All of these are by third parties, and nobody has checked them.",
          "这些内容均来自第三方，未经任何审核。",
        ),
      ),
      button(t("Change the index", "更换索引"), askForIndex),
    ),
  ];
}

/** @type {(asked: {kind: Ware, text: string, order: ListingOrder}) => HTMLElement} */
const results = component("marketplace-results", (self, life, { kind, text, order }) => {
  /** @param {string | null} cursor */
  const page = (cursor) =>
    call("marketplace.search", { kind, text, order, cursor }, life).catch(reworded);
  const pages = new Pages(life, page, []);
  const summary = h("div", { class: "stack", role: "status" });
  pages.watch(life, ({ data }) => fill(summary, data && summaryOf(data, () => pages.reload())));
  const list = liveList(life, pages, {
    label: t("Results", "搜索结果"),
    look: "list",
    // Between two pages, a repository can change its place.
    rows: (data) => [...new Map(data.flatMap((p) => p.listings).map((l) => [l.url, l])).values()],
    keyOf: (each) => each.url,
    build: (each) => row(kind, each),
    none: empty(
      t("Nothing was found.", "没有找到结果。"),
      t(
        `On GitHub, a repository is listed once it has the topic botharness-${kind}. You can also paste the URL of any other.`,
        `在 GitHub 上，带有 botharness-${kind} 主题的仓库才会列出。也可以直接粘贴其他仓库的地址。`,
      ),
    ),
  });
  self.className = "stack";
  fill(self, summary, list);
});

/** @param {Listings[]} pages @param {() => unknown} retry */
function summaryOf(pages, retry) {
  const { total, index } = pages[0];
  const old = pages.find((each) => each.outdated)?.outdated;
  const listed = pages.flatMap((each) => each.listings).length;
  const isCut = !pages.at(-1)?.cursor && total > 1000 && listed <= 1000;
  return [
    old &&
      h(
        "div",
        { class: "caution row" },
        h(
          "span",
          { class: "grow" },
          t(
            `This is an old list (${moment(old.fetched_at)}). `,
            `这是之前的列表（${moment(old.fetched_at)}）。`,
          ),
          whyNot(old.code, old.retry_at),
        ),
        button(t("Try again", "重试"), retry),
      ),
    facts(
      counted(total, "result", "条结果"),
      index,
      pages.some((each) => each.incomplete) &&
        t("The search ran out of time, so there may be more.", "搜索超时，结果可能不完整。"),
      isCut && t("Only the first 1,000 can be shown.", "最多只能显示前 1,000 条。"),
    ),
  ];
}

/** @param {Ware} kind @param {Listing} listing */
function row(kind, { name, url, description, stars, updated_at }) {
  return h(
    "li",
    {},
    h("h2", { class: "prose", dir: "auto" }, h("a", { href: pageOf(kind, url) }, name)),
    description && h("p", { class: "prose", dir: "auto" }, description),
    facts(
      stars !== null && `★ ${compact(stars)}`,
      updated_at && t(`Updated: ${dayName(updated_at)}`, `${dayName(updated_at)}更新`),
      URL.parse(url)?.host,
    ),
  );
}

function askForIndex() {
  const value = settings.now.data?.marketplace_index;
  const url = h("input", { type: "url", value, ...VERBATIM });
  const action = async () => {
    await call("settings.set", { marketplace_index: url.value.trim() });
    await settings.reload();
  };
  openForm(
    { title: t("Change the index", "更换索引"), submit: t("Save", "保存"), action },
    field(INDEX_WORDS[0], url, INDEX_WORDS[1]),
  );
}
