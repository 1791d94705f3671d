/** The top of a conversation: who is in it, and what they are doing. */
/** @import { BotActivity, ChannelDetail, Member } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */

import { HOME } from "../audiences/wording.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { activityOf, bots as allBots, botOf } from "../core/team.js";
import { avatar, groupAvatar, moodName, moodOf } from "../ui/avatar.js";
import { button, iconLink } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { outageName } from "../ui/outage.js";
import { topBar } from "../ui/page.js";
import { isResumable, remedies } from "../ui/pauses.js";
import { toast } from "../ui/toast.js";
import { listed } from "./names.js";

const FACES = 4;

/** @type {(props: {detail: Value<ChannelDetail>, toggle: HTMLElement}) => HTMLElement} */
export const channelBar = component("channel-bar", (self, life, { detail, toggle }) => {
  detail.watch(life, ({ channel, members }) => {
    const bots = members.filter((member) => member.kind === "bot");
    const isDm = channel.kind === "dm";
    const searchLink = href(["search"], { channel: channel.channel_id });
    const search = iconLink("search", t("Search this conversation", "搜索这个对话"), searchLink);
    const faces = bots.slice(0, FACES).map((bot) => profileLink(bot, isDm ? 28 : 24));
    const more =
      bots.length > FACES && h("span", { class: "muted small" }, `+${bots.length - FACES}`);
    const bar = topBar(channel.name, {
      before: isDm
        ? faces
        : channel.kind === "group" &&
          profileLink({ id: channel.channel_id, name: channel.name }, 28, true),
      after: [
        botStatus({ bots, named: !isDm, channelId: channel.channel_id }),
        !isDm && h("div", { class: "faces" }, faces, more),
        search,
        toggle,
      ],
    });
    fill(self, bar);
  });
});

/** @param {Pick<Member, "id" | "name">} whose @param {number} size */
function profileLink({ id, name }, size, isGroup = false) {
  const label = t(`Profile of ${name}`, `${name} 的资料`);
  const props = {
    class: "face",
    href: href([isGroup ? "group" : "bot", id]),
    "aria-label": label,
    title: label,
  };
  return h(
    "a",
    props,
    isGroup ? groupAvatar({ channelId: id, size }) : avatar({ botId: id, size }),
  );
}

/** In the Human's own turn. Assignments are stopped one by one, in the sidebar. @param {BotActivity | null} activity */
const isInTurn = (activity) =>
  activity?.sessions.some(
    ({ role, phase, audience_id = HOME }) =>
      role === "orchestrator" && audience_id === HOME && phase !== "idle",
  );

/** @type {(props: {bots: Member[], named: boolean, channelId: string}) => HTMLElement} */
const botStatus = component("bot-status", (self, life, { bots, named, channelId }) => {
  const status = h("span", { class: "muted clip", role: "status" });
  const inTurn = () => bots.filter(({ id }) => isInTurn(activityOf(id).now));
  const stopAll = async () => {
    const [busy, channel_id] = [inTurn(), named ? channelId : null];
    const stops = await Promise.all(
      busy.map(({ id }) => call("bot.stop", { bot_id: id, channel_id })),
    );
    if (!named || stops.some((each) => each.was_busy)) return;
    const names = listed(busy.map((bot) => bot.name));
    toast(
      t(
        `Nothing is running for this conversation. ${names}: at work on something else.`,
        `这个对话没有正在进行的工作。${names} 在忙别的事。`,
      ),
    );
  };
  const stop = button([icon("stop"), t("Stop", "停止")], stopAll);
  const resume = button(t("Resume", "恢复"), () => call("bot.resume", { bot_id: bots[0].id }));
  const remedy = h("div", { class: "contents" });
  fill(self, status, stop, resume, remedy);

  const render = () => {
    const byMood = Map.groupBy(bots, ({ id }) => moodOf(activityOf(id).now));
    byMood.delete("idle");
    const parts = [...byMood].map(([mood, who]) =>
      named
        ? `${moodName(mood)}${t(": ", "：")}${listed(who.map((bot) => bot.name))}`
        : moodName(mood),
    );
    const outage = !named && bots.length > 0 && botOf(bots[0].id)?.outage;
    if (outage) parts.push(outageName(outage));
    const text = parts.join(" · ");
    if (status.textContent !== text) status.textContent = text;
    stop.hidden = !inTurn().length;
    const pause = !named && bots.length > 0 && botOf(bots[0].id)?.paused;
    resume.hidden = !pause || !isResumable(pause);
    // A spent budget has a card in the conversation.
    patch(remedy, (pause === "restored" || pause === "archived") && remedies(bots[0].id, pause));
  };
  render();
  allBots.watch(life, render);
  for (const { id } of bots) activityOf(id).watch(life, render);
});
