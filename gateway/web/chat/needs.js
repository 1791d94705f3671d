/** The open items of the Human Inbox that belong to a Channel, and their cards. */
/** @import { HumanItem } from "../protocol.js" */
import { h } from "../core/dom.js";
import { allPages, Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";

/** Loaded with the first item, since most conversations have none. @type {typeof import("../cards/need-card.js")} */
let cards;

/** @param {AbortSignal} life @param {string} channel_id */
export function followNeeds(life, channel_id) {
  const load = async () => {
    const pages = await allPages((cursor) => call("human_inbox.list", { channel_id, cursor }));
    const items = pages.flatMap((page) => page.items);
    if (items.length) cards ??= await import("../cards/need-card.js");
    return items;
  };
  return new Resource(life, load, ["human-inbox"]);
}

/** @param {HumanItem} item */
export const needRow = (item) => h("div", { class: "need-row" }, cards.needCard({ item }));
