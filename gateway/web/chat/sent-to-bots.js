/** In a bot's DM, a chip for each time that it wrote to another bot. The text stays over there. */
/** @import { SentToBots } from "../protocol.js" */
/** @import { Feed } from "./feed.js" */
/** @import { SentRow } from "./rows.js" */

import { h } from "../core/dom.js";
import { counted, moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { href } from "../core/route.js";
import { call, on } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { avatar } from "../ui/avatar.js";
import { icon } from "../ui/icon.js";
import { botName, named } from "./names.js";

/**
 * Those from the time of the messages on the page.
 * @param {AbortSignal} life @param {Feed} feed @param {string} bot_id
 * @returns {Resource<SentToBots>}
 */
export function followSentToBots(life, feed, bot_id) {
  const period = () => {
    const { messages, landing } = feed.now;
    const since = feed.atStart ? 0 : messages[0]?.sent_at;
    return landing && { since, until: feed.atEnd ? null : messages.at(-1)?.sent_at };
  };
  const sent = new Resource(life, async () =>
    period() ? call("bot.sent_to_bots", { bot_id, ...period() }) : { sent: [], truncated: false },
  );
  let asked = JSON.stringify(period());
  feed.watch(life, () => {
    const was = asked;
    asked = JSON.stringify(period());
    if (asked !== was) sent.reload();
  });
  on(life, "views.changed", ({ views, channel_ids: ids }) => {
    if (views.includes("roster") && (ids?.some((id) => id.startsWith("bdm_")) ?? true))
      sent.reload();
  });
  return sent;
}

/** It leads to the first of them. @param {SentRow} row @param {string} dmId */
export function sentRow({ first, count }, dmId) {
  const words = () => {
    const [from, to] = [botOf(dmId)?.name ?? "Bot", botName(first.to_bot_id)];
    return t(`${from} wrote to ${to}`, `${from} 给 ${to} 发了消息`);
  };
  const target = href(["channel", first.channel_id], { message: first.message_id });
  return h(
    "p",
    { class: "sent-to-bot small" },
    h(
      "a",
      { href: target, title: moment(first.sent_at) },
      avatar({ botId: first.to_bot_id, size: 18, live: false }),
      h("span", { class: "clip" }, named(words)),
      count > 1 && h("span", { class: "count" }, counted(count, "message", "条")),
      icon("forward"),
    ),
  );
}
