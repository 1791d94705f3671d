/** What many views need: the bots, the roster, the settings, and what each bot is doing. */
/** @import { Bot, BotActivity, Entry } from "../protocol.js" */
import { IncrementalResource } from "./incremental-resource.js";
import { liveRoster } from "./live-roster.js";
import { allPages, Resource } from "./resource.js";
import { call, on, whenOnline } from "./rpc.js";
import { forever, Value } from "./value.js";

// First, so that no change can fall between a read and this.
whenOnline(forever, () => call("views.subscribe", {}).catch(() => {}));

// As many as a page of the roster, so that its rows are drawn once.
const limit = 500;

/** @param {string[]} [bot_ids] */
async function listBots(bot_ids) {
  const pages = await allPages((cursor) => call("bot.list", { bot_ids, cursor, limit }));
  return pages.flatMap((page) => page.bots);
}

/** @param {Bot[]} known @param {string[]} ids */
async function withChanged(known, ids) {
  const all = [...(await listBots(ids)), ...known.filter((bot) => !ids.includes(bot.bot_id))];
  return all.sort((a, b) => (a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1));
}

export const bots = new IncrementalResource(forever, "bots", "bot_ids", listBots, withChanged);
export const roster = liveRoster(forever);
export const counts = new Resource(forever, () => call("human_inbox.counts", {}), ["human-inbox"]);
export const settings = new Resource(forever, () => call("settings.get", {}), ["settings"]);

/** @type {Map<string, Bot>} */
let byId = new Map();
bots.watch(forever, ({ data = [] }) => {
  byId = new Map(data.flatMap((bot) => [bot.bot_id, bot.dm_channel_id].map((id) => [id, bot])));
});

/** @param {string} id A bot's, or its DM's. */
export const botOf = (id) => byId.get(id);

/** @type {{of?: Entry[], byId: Map<string, Entry>}} */
let indexed = { byId: new Map() };

export function entriesById() {
  const of = roster.now.data?.entries;
  if (of !== indexed.of) indexed = { of, byId: new Map(of?.map((it) => [it.channel_id, it])) };
  return indexed.byId;
}

/** @type {Map<string, Value<BotActivity | null>>} */
const activities = new Map();

/** Null, too, for a bot at rest. @param {string} botId */
export function activityOf(botId) {
  const known = activities.get(botId) ?? new Value(/** @type {BotActivity | null} */ (null));
  activities.set(botId, known);
  return known;
}

on(forever, "activity.changed", ({ bot }) => activityOf(bot.bot_id).set(bot));
whenOnline(forever, async () => {
  const baseline = await call("activity.subscribe", {}).catch(() => null);
  if (!baseline) return;
  const listed = new Set(baseline.bots.map((bot) => bot.bot_id));
  for (const [id, known] of activities) if (known.now && !listed.has(id)) known.set(null);
  for (const bot of baseline.bots) activityOf(bot.bot_id).set(bot);
});
