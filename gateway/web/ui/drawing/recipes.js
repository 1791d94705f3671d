/** What a recipe can hold, how to make one up, and how to draw it. */
/** @import { FigureRecipe, PersonRecipe } from "../../protocol.js" */
/** @import { Drawing, Piece } from "./shapes.js" */
import { EYES, GLASSES, MOUTHS } from "./features.js";
import { BODIES, figure, huddle, MARKINGS, TOPS } from "./figure.js";
import { ACCESSORIES, BEARDS, BROWS, CLOTHES, FACES, FRINGES, HAIR, person } from "./person.js";
import { shape } from "./shapes.js";

/** @typedef {PersonRecipe | FigureRecipe} Recipe */
/** @typedef {() => number} Random From 0 up to 1. */

const VERSION = 1;
export const STEPS = 5;

/** @param {string} text */
const colors = (text) => text.split(" ").map((each) => `#${each}`);

// The first three go around the colour wheel together, so one index gives colours that match.
const BACKDROPS = colors(
  "ffd9d4 ffe3c2 fff0b8 dff3c4 c9f0dc c5eef2 cfe4ff dcdcff ecd9ff ffd9ec e4e7ee 2f3350",
);
const BRIGHT = colors(
  "ff7a6b ff9f43 f9c22e 8fce4a 3fcb8e 2fc0d0 5aa6ff 8b8cff b983ff ff7eb9 fbfaf7 3b3f58",
);
const CLOTH = colors(
  "e0524a ee8434 e5ad1f 5f9e3d 1f9d74 1795a8 3578e0 5b57d9 8e52d4 dd5596 f1efe9 33364a",
);
const HUES = 10;
const SKINS = colors("ffe3d0 fad0b0 f0bb92 dfa173 c58656 a86a42 8a5536 6f452e");
const HAIR_COLORS = colors(
  "26212b 46302a 74492e a85a2c d9772f e8bd62 b9bcc6 f1ece4 e8709f 7c62d6 3f7fd0 2e9e8f",
);
const NATURAL = 7;

export const PALETTES = {
  backdrop: BACKDROPS,
  color: BRIGHT,
  accent: BRIGHT,
  skin: SKINS,
  hair_color: HAIR_COLORS,
  clothes_color: CLOTH,
};

export const PARTS = {
  eyes: EYES,
  mouth: MOUTHS,
  glasses: GLASSES,
  face: FACES,
  fringe: FRINGES,
  hair: HAIR,
  brows: BROWS,
  beard: BEARDS,
  clothes: CLOTHES,
  accessory: ACCESSORIES,
  body: BODIES,
  top: TOPS,
  marking: MARKINGS,
};

/** Null for one of another version. The host has checked the rest. @param {Record<string, any> | null} [saved] */
export const readable = (saved) =>
  saved?.version === VERSION ? /** @type {Recipe} */ (saved) : null;

/** The same numbers for the same text. @param {string} text @returns {Random} */
export function seeded(text) {
  let state = 2166136261;
  for (const character of text) state = Math.imul(state ^ character.charCodeAt(0), 16777619);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const stirred = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(stirred ^ (stirred >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
  };
}

/** @param {Random} random */
function chooser(random) {
  /** @param {number} count */
  const below = (count) => Math.floor(random() * count);
  /** @template {string} K @param {Record<K, unknown>} parts */
  const any = (parts) => /** @type {K} */ (Object.keys(parts)[below(Object.keys(parts).length)]);
  /** @template {string} K @param {Record<K, unknown>} parts @param {number} chance */
  const maybe = (parts, chance) => (random() < chance ? any(parts) : "none");
  /** @template {string} K @param {K[]} listed */
  const among = (...listed) => listed[below(listed.length)];
  const step = () => below(7) - 3;
  const face = {
    version: /** @type {Recipe["version"]} */ (VERSION),
    width: step(),
    tilt: step(),
    eye_size: step(),
    eye_gap: step(),
    eye_height: step(),
    mouth_width: step(),
  };
  return { below, any, among, maybe, face };
}

/** @param {Random} random @returns {PersonRecipe} */
export function somePerson(random) {
  const { below, any, among, maybe, face } = chooser(random);
  const [hue, hair] = [below(HUES), maybe(HAIR, 0.65)];
  return {
    ...face,
    family: "person",
    backdrop: BACKDROPS[hue],
    skin: SKINS[below(SKINS.length)],
    hair_color: HAIR_COLORS[below(random() < 0.75 ? NATURAL : HAIR_COLORS.length)],
    clothes_color: CLOTH[(hue + 3 + below(5)) % HUES],
    face: any(FACES),
    eyes: among("dots", "tall", "lashes", "happy"),
    mouth: among("smile", "smile", "grin", "flat", "smirk"),
    hair,
    fringe: hair === "afro" ? "curls" : any(FRINGES),
    brows: any(BROWS),
    beard: maybe(BEARDS, hair === "none" ? 0.6 : 0),
    glasses: maybe(GLASSES, 0.35),
    clothes: any(CLOTHES),
    accessory: maybe(ACCESSORIES, 0.45),
  };
}

/** @param {Random} random @param {number} [hue] @returns {FigureRecipe} */
export function someFigure(random, hue = Math.floor(random() * HUES)) {
  const { below, any, among, maybe, face } = chooser(random);
  const marking = any(MARKINGS);
  return {
    ...face,
    family: "figure",
    backdrop: BACKDROPS[hue],
    color: BRIGHT[hue],
    accent: BRIGHT[(hue + 3 + below(5)) % HUES],
    body: any(BODIES),
    eyes: among("dots", "tall", "wide", "lashes", "happy"),
    mouth: any(MOUTHS),
    top: any(TOPS),
    marking,
    glasses: maybe(GLASSES, ["screen", "mask"].includes(marking) ? 0 : 0.2),
  };
}

/** @param {string} family @param {string} backdrop @param {Piece[]} content @returns {Drawing} */
const framed = (family, backdrop, content) => ({
  family,
  pieces: [shape("M0 0H100V100H0Z", backdrop), ...content],
});

/** @param {Recipe} recipe */
export const draw = (recipe) =>
  framed(
    recipe.family,
    recipe.backdrop,
    recipe.family === "person" ? person(recipe) : figure(recipe),
  );

/** Three plain figures. @param {Random} random */
export function drawGroup(random) {
  const hue = Math.floor(random() * HUES);
  const plain = /** @type {const} */ ({
    top: "none",
    marking: "none",
    glasses: "none",
    eyes: "tall",
    mouth: "smile",
  });
  const three = [3, 7, 0].map((turn) => ({ ...someFigure(random, (hue + turn) % HUES), ...plain }));
  return framed("huddle", BACKDROPS[hue], huddle(three));
}
