/** @import { HumanItem } from "../protocol.js" */
import { component, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { botOf, bots } from "../core/team.js";
import { remedies, whyPaused } from "../ui/pauses.js";
import { choice, choices } from "./actions.js";

/** @param {HumanItem} item */
export const pausedBotParts = ({ item_id, bot_id, actions }) =>
  pausedBot({ item_id, bot_id, resumable: !!actions?.includes("resume") });

/** @type {(item: Pick<HumanItem, "item_id" | "bot_id"> & {resumable: boolean}) => HTMLElement} */
const pausedBot = component("paused-bot", (self, life, item) => {
  self.className = "stack";
  bots.watch(life, () => {
    const { bot_id = "", paused } = botOf(item.bot_id ?? "") ?? {};
    if (!paused) return;
    const saved = t(" What you send it is kept.", "发给它的消息都会保留。");
    const resume = item.resumable && choice(item, "resume", t("Resume", "恢复"), "primary");
    patch(self, h("p", {}, whyPaused(paused), saved), choices(resume, remedies(bot_id, paused)));
  });
});
