/** The face of a bot or a group: drawn from its recipe or its id, unless it has a picture. */
/** @import { Bot, BotActivity, Entry } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
/** @import { View } from "./drawing/output.js" */
/** @import { Drawing } from "./drawing/shapes.js" */
/** @import { Recipe } from "./drawing/recipes.js" */
import { assign, component, fill } from "../core/dom.js";
import { t } from "../core/language.js";
import { activityOf, botOf, bots, entriesById, roster } from "../core/team.js";
import { asSvg, WHOLE } from "./drawing/output.js";
import { draw, drawGroup, readable, seeded, someFigure } from "./drawing/recipes.js";
import { atRest } from "./drawing/resting.js";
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

const LARGE = 56;
// A small avatar is cut closer, so that its face can still be read.
/** @type {Record<string, View>} */
const CLOSE_UP = { person: [9, 5, 82], figure: [4, 4, 92], huddle: [4, 7, 92] };

// An avatar moves only while it has `data-seen`, and the page is not `data-hidden`.
const sight = new IntersectionObserver((entries) => {
  for (const each of entries) each.target.toggleAttribute("data-seen", each.isIntersecting);
});
const noteHidden = () => document.documentElement.toggleAttribute("data-hidden", document.hidden);
document.addEventListener("visibilitychange", noteHidden);
noteHidden();

/** Most are small and at rest, and a long list of those should be quick. @param {Drawing} drawing @param {number} size @param {boolean} rests */
function fitted(drawing, size, rests) {
  if (size >= LARGE) return asSvg(drawing, WHOLE);
  return asSvg(rests ? atRest(drawing) : drawing, CLOSE_UP[drawing.family]);
}

/** What a bot looks like until it is given an avatar. @param {string} botId */
export const firstRecipe = (botId) => someFigure(seeded(botId));

/**
 * Returns what keeps `self` showing an avatar. A recipe that cannot be read shows as its still.
 * @param {HTMLElement} self @param {string} id @param {number} size @param {() => Drawing} drawFirst
 */
function showing(self, id, size, drawFirst) {
  self.style.setProperty("--size", `${size}px`);
  /** @type {string | undefined} */
  let shown;
  /** @param {Bot | Entry} [owner] */
  return (owner, rests = true) => {
    const [name, recipe] = [owner?.avatar, readable(owner?.recipe)];
    const isPicture = !!name && !recipe;
    const wanted = `${name} ${rests && !isPicture && size < LARGE}`;
    if (wanted === shown) return;
    shown = wanted;
    self.toggleAttribute("data-chosen", !!name);
    if (isPicture) fill(self, hostImage(`/avatars/${id}/${name}`, { alt: "" }));
    else fill(self, fitted(recipe ? draw(recipe) : drawFirst(), size, rests));
  };
}

/** Returns what gives `self` a mood. @param {HTMLElement} self @param {AbortSignal} life @param {number} size */
function animated(self, life, size) {
  self.classList.toggle("large", size >= LARGE);
  life.addEventListener("abort", () => sight.unobserve(self));
  /** @param {Mood} mood */
  return (mood) => {
    const name = moodName(mood) || null;
    assign(self, { "data-mood": mood, role: name && "img", "aria-label": name, title: name });
    if (mood !== "idle" || size >= LARGE) sight.observe(self);
  };
}

/** @type {(props: {botId: string, size?: number, live?: boolean}) => HTMLElement} */
export const avatar = component("bot-avatar", (self, life, { botId, size = 32, live = true }) => {
  const show = showing(self, botId, size, () => draw(firstRecipe(botId)));
  const mood = () => (live ? moodOf(activityOf(botId).now) : "idle");
  const render = () => show(botOf(botId), mood() === "idle");
  bots.watch(life, render);
  if (!live) return;
  const feel = animated(self, life, size);
  activityOf(botId).watch(life, () => {
    render();
    feel(mood());
  });
});

/** @type {(props: {channelId: string, size: number}) => HTMLElement} */
export const groupAvatar = component("group-avatar", (self, life, { channelId, size }) => {
  const show = showing(self, channelId, size, () => drawGroup(seeded(channelId)));
  roster.watch(life, () => show(entriesById().get(channelId)));
});

/** One that is not saved. @type {(props: {recipe: Value<Recipe>, mood: Value<Mood>, size: number}) => HTMLElement} */
export const draftAvatar = component("draft-avatar", (self, life, { recipe, mood, size }) => {
  self.style.setProperty("--size", `${size}px`);
  recipe.watch(life, (now) => fill(self, fitted(draw(now), size, false)));
  mood.watch(life, animated(self, life, size));
});
