/** The roster as the groups that it is shown in. */
/** @import { Entry, Roster } from "../protocol.js" */
import { t } from "../core/language.js";

/**
 * `key` is a section's id, or else the kind.
 * @typedef {"pinned" | "section" | "rest" | "hidden"} GroupKind
 * @typedef {{key: string, kind: GroupKind, name: string, entries: Entry[]}} Group
 */

/** Every group, empty or not, from top to bottom. @param {Roster} roster @returns {Group[]} */
export function groupsOf({ sections, entries }) {
  /** @type {(kind: GroupKind, name: string, key?: string) => [string, Group]} */
  const group = (kind, name, key = kind) => [key, { key, kind, name, entries: [] }];
  const groups = new Map([
    group("pinned", t("Pinned", "置顶")),
    ...sections.map((section) => group("section", section.name, section.section_id)),
    group("rest", t("Chats", "聊天")),
    group("hidden", t("Hidden", "已隐藏")),
  ]);
  for (const entry of entries) {
    const key = entry.hidden ? "hidden" : entry.pinned ? "pinned" : entry.section_id;
    (groups.get(key ?? "rest") ?? groups.get("rest"))?.entries.push(entry);
  }
  return [...groups.values()];
}

/** @param {Group[]} groups @param {string} channelId */
export function placeOf(groups, channelId) {
  for (const group of groups) {
    const index = group.entries.findIndex((entry) => entry.channel_id === channelId);
    if (index >= 0) return { group, index, entry: group.entries[index] };
  }
}
