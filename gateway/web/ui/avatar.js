/** A bot's face: made from its id unless it has a picture, and showing what it is doing. */
/** @import { BotActivity } from "../protocol.js" */
import { assign, component, fill, svg } from "../core/dom.js";
import { t } from "../core/language.js";
import { activityOf, botOf, bots } from "../core/team.js";
import { hostImage } from "./host-image.js";

/** @typedef {"idle" | "thinking" | "working" | "needs-you" | "paused"} Mood */

/** @param {BotActivity | null} activity @returns {Mood} */
export function moodOf(activity) {
  if (!activity) return "idle";
  if (activity.paused === "archived") return "paused";
  if (activity.paused) return activity.paused === "paused-by-human" ? "paused" : "needs-you";
  const waits =
    activity.phase === "waiting" || Object.values(activity.attention ?? {}).some(Boolean);
  return waits ? "needs-you" : /** @type {Mood} */ (activity.phase);
}

/** @param {Mood} mood */
export function moodName(mood) {
  return {
    idle: "",
    thinking: t("Thinking", "思考中"),
    working: t("Working", "工作中"),
    "needs-you": t("Needs you", "需要你处理"),
    paused: t("Paused", "已暂停"),
  }[mood];
}

/** @param {string} botId */
function face(botId) {
  let hash = 2166136261;
  for (const character of botId) hash = Math.imul(hash ^ character.charCodeAt(0), 16777619) >>> 0;
  /** @param {number} choices */
  const pick = (choices) => {
    const picked = hash % choices;
    hash = Math.floor(hash / choices);
    return picked;
  };
  const hue = pick(24) * 15;
  const [gap, tall, top] = [4.5 + pick(3), 4 + pick(3) * 1.5, 11 + pick(2)];
  const mouth = ["M13 22q3 2.6 6 0", "M14 22.5h4", "M12 21.5q4 4 8 0", "M14.5 23q3 .6 4.5-1.5"];
  const ink = `oklch(28% 0.07 ${hue})`;
  /** @param {number} x */
  const eye = (x) => svg("rect", { x: x - 1.7, y: top, width: 3.4, height: tall, rx: 1.7 });
  return svg(
    "svg",
    { viewBox: "0 0 32 32", "aria-hidden": true },
    svg("rect", { width: 32, height: 32, fill: `oklch(82% 0.115 ${hue})` }),
    svg("g", { class: "eyes", fill: ink }, eye(16 - gap), eye(16 + gap)),
    svg("path", { d: mouth[pick(4)], class: "mouth", stroke: ink }),
  );
}

/** @type {(props: {botId: string, size?: number, live?: boolean}) => HTMLElement} */
export const avatar = component("bot-avatar", (self, life, { botId, size = 32, live = true }) => {
  self.style.setProperty("--size", `${size}px`);
  /** @type {string | null | undefined} */
  let drawn;
  bots.watch(life, () => {
    const picture = botOf(botId)?.avatar ?? null;
    if (picture === drawn) return;
    drawn = picture;
    fill(self, picture ? hostImage(`/avatars/${botId}/${picture}`, { alt: "" }) : face(botId));
  });
  if (!live) return;
  activityOf(botId).watch(life, (activity) => {
    const mood = moodOf(activity);
    const name = moodName(mood) || null;
    assign(self, { "data-mood": mood, role: name && "img", "aria-label": name, title: name });
  });
});
