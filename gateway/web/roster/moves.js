/** Rearranging the roster. Dragging, the keyboard and the menus all end here. */
/** @import { Group } from "./groups.js" */
import { call } from "../core/rpc.js";
import { roster } from "../core/team.js";
import { groupsOf, placeOf } from "./groups.js";

const MOST_AT_ONCE = 500;

/** @type {Promise<unknown>} */
let last = Promise.resolve();

export const groupsNow = () => groupsOf(roster.now.data ?? { sections: [], entries: [] });

/**
 * Each move starts from the outcome of the one before, however fast a key repeats.
 * @param {(groups: Group[]) => Promise<unknown>} move
 */
function inTurn(move) {
  const done = last.then(() => move(groupsNow())).finally(() => roster.reload());
  last = done.catch(() => {});
  return done;
}

/** @param {string} channel_id @param {{pinned?: boolean, hidden?: boolean}} change */
export const setPlacing = (channel_id, change) =>
  inTurn(() => call("roster.arrange", { channel_id, ...change }));

/**
 * @param {string} channel_id
 * @param {string} groupKey
 * @param {{id: string, after: boolean}} [beside] Without it, the group's order is left alone.
 */
export const moveTo = (channel_id, groupKey, beside) =>
  inTurn(async (groups) => {
    const group = groups.find(({ key }) => key === groupKey);
    if (!group) return;
    if (placeOf(groups, channel_id)?.group !== group) {
      await call("roster.arrange", { channel_id, ...membership(group) });
    }
    if (!beside || group.kind === "hidden") return;
    const others = idsOf(group).filter((id) => id !== channel_id);
    const at = others.indexOf(beside.id) + Number(beside.after);
    await call("roster.order", { channel_ids: others.toSpliced(at, 0, channel_id) });
  });

/** @param {string} channelId @param {number} step Up is -1. */
export const nudge = (channelId, step) =>
  inTurn(async (groups) => {
    const place = placeOf(groups, channelId);
    if (!place?.group.entries[place.index + step] || place.group.kind === "hidden") return;
    const others = idsOf(place.group).toSpliced(place.index, 1);
    await call("roster.order", { channel_ids: others.toSpliced(place.index + step, 0, channelId) });
  });

/** @param {string} section_id @param {(from: number, sectionIds: string[]) => number} target */
export const moveSection = (section_id, target) =>
  inTurn(async (groups) => {
    const ids = groups.filter(({ kind }) => kind === "section").map(({ key }) => key);
    const position = target(ids.indexOf(section_id), ids);
    if (ids[position]) await call("roster.update_section", { section_id, position });
  });

/** @param {string[]} ids @param {{pinned?: boolean, hidden?: boolean, section_id?: string}} change */
export const placeAll = (ids, change) =>
  inTurn(async () => {
    for (let from = 0; from < ids.length; from += MOST_AT_ONCE) {
      const [channel_id, ...also] = ids.slice(from, from + MOST_AT_ONCE);
      await call("roster.arrange", { channel_id, also, ...change });
    }
  });

export const forgetOrder = () => inTurn(() => call("roster.order", { channel_ids: [] }));

/** @param {Group} group */
const idsOf = (group) => group.entries.map((entry) => entry.channel_id);

/** Pinning and hiding keep the section, so that undoing them puts a row back. @param {Pick<Group, "kind" | "key">} group */
export function membership({ kind, key }) {
  if (kind === "hidden") return { hidden: true };
  if (kind === "pinned") return { hidden: false, pinned: true };
  return { hidden: false, pinned: false, section_id: kind === "section" ? key : "" };
}
