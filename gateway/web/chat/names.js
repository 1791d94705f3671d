/** What authors and Channels are called now. Messages hold ids, so a new name shows everywhere. */
/** @import { Author, Entry, Member } from "../protocol.js" */

import { component } from "../core/dom.js";
import { inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { botOf, bots, entriesById, roster, settings } from "../core/team.js";

/** @param {Author} author @param {Member[]} [members] Those of its Channel, for a nickname. */
export function nameOf({ kind, id }, members = []) {
  if (kind === "system") return "BotHarness";
  if (kind === "bridged") {
    const platform = platformOf({ id });
    return t(`Somebody on ${platform}`, `${platform} 上的某人`);
  }
  const member = members.find((each) => each.kind === kind && each.id === id);
  if (kind === "human") {
    const name = member?.name ?? settings.now.data?.human_name;
    return name && name !== "Human" ? name : t("You", "你");
  }
  return member?.name ?? (kind === "bot" ? (botOf(id)?.name ?? t("A bot", "某个 Bot")) : id);
}

/** @param {string} platform */
export const platformName = (platform) =>
  ({ wechat: t("WeChat", "微信"), api: "API" })[platform] ??
  platform.replace(/^./, (first) => first.toUpperCase());

/** @param {{id: string}} author A bridged one. */
export const platformOf = ({ id }) => platformName(id.split(":")[0]);

/** @param {string} channelId */
export const entryOf = (channelId) => entriesById().get(channelId);

/** Up to three names, and a count of the rest. @param {string[]} names */
export function listed(names) {
  const [shown, rest] = [inARow(names.slice(0, 3)), names.length - 3];
  return rest > 0 ? t(`${shown} and ${rest} more`, `${shown}等 ${names.length} 个`) : shown;
}

/** @param {string | null} id */
export const botName = (id) => nameOf(id ? { kind: "bot", id } : { kind: "system", id: "" });

/** @param {string | null} id */
export function channelName(id) {
  const entry = entryOf(id ?? "");
  return entry ? entryName(entry) : t("a conversation", "某个对话");
}

/** @param {Entry} entry */
export const entryName = ({ kind, name }) => (kind === "group" ? `#${name}` : name);

/** Text that follows the names of bots and Channels. @type {(say: () => string) => HTMLElement} */
export const named = component("named-text", (self, life, say) => {
  self.dir = "auto";
  const render = () => {
    const text = say();
    if (self.textContent !== text) self.textContent = text;
  };
  for (const source of [bots, roster]) source.watch(life, render);
});
