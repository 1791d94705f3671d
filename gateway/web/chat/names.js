/** What authors and Channels are called now. Messages hold ids, so a new name shows everywhere. */
/** @import { Author, Member } from "../protocol.js" */
import { t } from "../core/language.js";
import { botOf, entriesById, settings } from "../core/team.js";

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
  const [shown, rest] = [names.slice(0, 3).join(t(", ", "、")), names.length - 3];
  return rest > 0 ? t(`${shown} and ${rest} more`, `${shown}等 ${names.length} 个`) : shown;
}
