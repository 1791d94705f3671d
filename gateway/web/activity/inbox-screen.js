/** The Human Inbox: `#/inbox/CATEGORY?bot=ID&channel=ID`. */
/** @import { Category } from "../protocol.js" */
import { entryName } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { Resource } from "../core/resource.js";
import { go, href, hrefWith, route } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots, counts, roster } from "../core/team.js";
import { button } from "../ui/controls.js";
import { offerOptions } from "../ui/long-select.js";
import { pageBody, topBar } from "../ui/page.js";
import { tabBar } from "../ui/tab-bar.js";
import { toast } from "../ui/toast.js";
import { inboxList } from "./inbox-list.js";

const MOST_COUNTED = 20;

/** @type {[Category, string][]} */
const CATEGORIES = [
  ["action", t("Needs you", "待处理")],
  ["mentions", t("Mentions", "提及与回复")],
  ["unread", t("Unread", "未读")],
  ["information", t("Updates", "动态")],
  ["handled", t("Handled", "已处理")],
];

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("inbox-screen", (self, life, { path: [chosen = "action"] }) => {
  const found = CATEGORIES.find(([name]) => name === chosen);
  if (!found) return go(href(["inbox"]), { replace: true });
  const [category, label] = found;
  const badges = countBadges(life);
  const bar = tabBar({
    label: t("Parts of the Inbox", "收件箱分类"),
    links: CATEGORIES.map(([name, text]) => ["#", [text, badges[name]], name === category]),
  });
  const readAll = async () => {
    await call("human_inbox.mark_all_read", {});
    toast(t("All is marked read. What needs you stays.", "已全部标为已读，待处理的事项仍保留。"));
  };
  const after = [h("span", { class: "grow" }), button(t("Mark all read", "全部已读"), readAll)];
  const holder = h("div");
  fill(self, topBar(t("Inbox", "收件箱"), { after }), bar, pageBody(filters(life), holder));

  route.watch(life, ({ query }) => {
    const [bot, channel] = [query.get("bot"), query.get("channel")];
    for (const [index, link] of bar.querySelectorAll("a").entries()) {
      link.href = href(index ? ["inbox", CATEGORIES[index][0]] : ["inbox"], { bot, channel });
    }
    const wanted = { category, label, bot_id: bot, channel_id: channel };
    reconcile(holder, [wanted], () => "list", inboxList);
  });
});
export default screen;

/** They count the whole Inbox, whatever the filters. @param {AbortSignal} life */
function countBadges(life) {
  const badge = () => h("span", { class: "badge", hidden: true });
  const [action, mentions, unread, information] = [badge(), badge(), badge(), badge()];
  /** @param {HTMLElement} where @param {number} count @param {number} most */
  const show = (where, count, most = 99) =>
    Object.assign(where, { hidden: !count, textContent: count > most ? `${most}+` : count });
  action.classList.add("urgent");
  information.className = "tag";
  counts.watch(life, ({ data }) => {
    show(action, data?.needs_action ?? 0);
    show(mentions, data?.unread_mentions ?? 0);
    show(unread, data?.unread ?? 0);
  });
  const countReports = async () => {
    const limit = MOST_COUNTED + 1;
    return (await call("human_inbox.list", { category: "information", limit })).items.length;
  };
  const reports = new Resource(life, countReports, ["human-inbox"]);
  reports.watch(life, ({ data = 0 }) => show(information, data, MOST_COUNTED));
  return { action, mentions, unread, information, handled: null };
}

/** @param {AbortSignal} life */
function filters(life) {
  /** @param {string} key @param {string} label @param {string} all @param {() => string[][]} listed */
  const filter = (key, label, all, listed) => {
    const onchange = () => go(hrefWith({ [key]: box.value }), { replace: true });
    const box = h("select", { "aria-label": label, onchange });
    const render = () => offerOptions(box, [["", all]], listed(), route.now.query.get(key) ?? "");
    for (const source of [bots, roster, route]) source.watch(life, render);
    return box;
  };
  return h(
    "div",
    { class: "row filters" },
    filter("bot", "Bot", t("All bots", "全部 Bot"), () =>
      (bots.now.data ?? []).map((bot) => [bot.bot_id, bot.name]),
    ),
    filter("channel", t("Conversation", "对话"), t("All conversations", "全部对话"), () =>
      (roster.now.data?.entries ?? []).map((entry) => [entry.channel_id, entryName(entry)]),
    ),
  );
}
