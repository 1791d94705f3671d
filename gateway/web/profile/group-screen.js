/** One group's profile: `#/group/ID`. */
/** @import { Author, GroupStatistics } from "../protocol.js" */
import { chart, tiles } from "../activity/chart.js";
import { heatMap } from "../activity/heat-map.js";
import { liveStatistics } from "../activity/statistics.js";
import { entryOf, nameOf } from "../chat/names.js";
import { component, fill, h } from "../core/dom.js";
import { compact } from "../core/format.js";
import { t } from "../core/language.js";
import { patch, reconcile } from "../core/patch.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { botOf, bots, roster } from "../core/team.js";
import { groupAvatar } from "../ui/avatar.js";
import { notFound, pageBody, section, topBar } from "../ui/page.js";
import { shown } from "../ui/states.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("group-screen", (self, life, { path: [channelId = ""] }) => {
  const bar = h("div", { class: "contents" });
  const chat = h("a", { class: "button", href: href(["channel", channelId]) }, t("Chat", "对话"));
  /** @param {string} name */
  const barOf = (name) =>
    topBar(name, {
      before: groupAvatar({ channelId, size: 28 }),
      after: [h("span", { class: "grow" }), chat],
    });
  roster.watch(life, ({ data }) => {
    const entry = entryOf(channelId);
    if (!data) return;
    if (entry?.kind !== "group")
      return fill(self, notFound(t("There is no such group.", "这个群不存在。")));
    reconcile(bar, [entry.name], String, barOf);
    if (!bar.isConnected)
      fill(self, bar, pageBody(section(t("So far", "累计"), null, cards(channelId))));
  });
});
export default screen;

/** @type {(channelId: string) => HTMLElement} */
const cards = component("group-cards", (self, life, channel_id) => {
  const said = liveStatistics(life, () => call("group.statistics", { channel_id }));
  const nothing = t("Nothing was said here yet.", "这里还没有消息。");
  const byAuthor = chart(t("Messages by author", "各成员的消息"), "bars", nothing);
  const [totals, map] = [h("div"), h("div", { class: "contents" })];
  const whole = h(
    "div",
    { class: "stack" },
    totals,
    h("div", { class: "charts" }, map, byAuthor.element),
  );
  const render = () => {
    const { data } = said.now;
    if (!data) return whole;
    patch(totals, tiles(factsOf(data)));
    patch(map, heatMap(t("Messages", "消息"), data, data.messages));
    byAuthor.show({
      series: [
        { name: t("In 26 weeks", "近 26 周"), tone: "main" },
        { name: t("Earlier", "更早"), tone: "soft" },
      ],
      points: data.authors.map(({ author, recent, total }) => ({
        label: called(author),
        values: [recent, total - recent],
        href: botOf(author.id) && href(["bot", author.id, "activity"]),
      })),
    });
    return whole;
  };
  bots.watch(life, render);
  fill(self, shown(life, said, render));
});

/** @param {Author} author */
const called = (author) =>
  author.kind === "bridged" ? t("People on platforms", "平台上的人") : nameOf(author);

/** @param {GroupStatistics} said */
function factsOf({ messages, authors }) {
  const byBots = authors.reduce(
    (sum, each) => sum + (each.author.kind === "bot" ? each.total : 0),
    0,
  );
  return [
    [t("Messages", "消息"), compact(messages.total)],
    [t("By bots", "来自 Bot"), compact(byBots)],
    [t("By people", "来自人"), compact(messages.total - byBots)],
  ];
}
