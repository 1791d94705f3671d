/** What many views need: the bots, the roster, the settings, and what each bot is doing. */
/** @import { BotActivity } from "../protocol.js" */
import { LiveRoster } from "./live-roster.js";
import { allPages, Resource } from "./resource.js";
import { call, on, whenOnline } from "./rpc.js";
import { forever, Value } from "./value.js";

// First, so that no change can fall between a read and this.
whenOnline(forever, () => call("views.subscribe", {}).catch(() => {}));

export const bots = new Resource(forever, async () => {
  const pages = await allPages((cursor) => call("bot.list", { cursor }));
  return pages.flatMap((page) => page.bots);
}, ["bots"]);
export const roster = new LiveRoster(forever);
export const counts = new Resource(forever, () => call("human_inbox.counts", {}), ["human-inbox"]);
export const settings = new Resource(forever, () => call("settings.get", {}), ["settings"]);

/** @type {Map<string, import("../protocol.js").Bot>} */
let byId = new Map();
bots.watch(forever, ({ data = [] }) => {
  byId = new Map(data.flatMap((bot) => [bot.bot_id, bot.dm_channel_id].map((id) => [id, bot])));
});

/** @param {string} id A bot's, or its DM's. */
export const botOf = (id) => byId.get(id);

/** @type {Map<string, Value<BotActivity | null>>} */
const activities = new Map();

/** @param {string} botId */
export function activityOf(botId) {
  const known = activities.get(botId) ?? new Value(/** @type {BotActivity | null} */ (null));
  activities.set(botId, known);
  return known;
}

on(forever, "activity.changed", ({ bot }) => activityOf(bot.bot_id).set(bot));
whenOnline(forever, async () => {
  const baseline = await call("activity.subscribe", {}).catch(() => null);
  for (const bot of baseline?.bots ?? []) activityOf(bot.bot_id).set(bot);
});
