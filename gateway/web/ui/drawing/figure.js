/** A shape with a face, and the three that stand for a group. */
/** @import { FigureRecipe } from "../../protocol.js" */
/** @import { Drawn, Piece } from "./shapes.js" */
import { atEachEye, features, posture } from "./features.js";
import {
  BLUSH,
  dot,
  INK,
  inkOn,
  line,
  mix,
  moving,
  oval,
  pair,
  placed,
  ring,
  scallops,
  shape,
  soft,
  unseen,
  WHITE,
} from "./shapes.js";

/** @template {keyof FigureRecipe} K @typedef {Record<FigureRecipe[K], (recipe: FigureRecipe) => Drawn>} Parts */

const SCREEN = "#25283d";

/**
 * `crown` is how far down its top is, and `brow` how far down it is at 34 across.
 * @type {Record<FigureRecipe["body"], {d: string, crown: number, brow: number}>}
 */
export const BODIES = {
  pebble: {
    d: "M14 62C14 39 28 25 50 25S86 39 86 62C86 80 72 87 50 87S14 80 14 62Z",
    crown: 25,
    brow: 28,
  },
  ball: { d: ring(50, 56, 33), crown: 23, brow: 27 },
  box: {
    d: "M35 26H65Q84 26 84 45V68Q84 87 65 87H35Q16 87 16 68V45Q16 26 35 26Z",
    crown: 26,
    brow: 26,
  },
  drop: {
    d: "M45 21Q50 16.5 55 21C66 31 83 43 83 61C83 79 68 88 50 88S17 79 17 61C17 43 34 31 45 21Z",
    crown: 20,
    brow: 31,
  },
  cloud: {
    d: "M30 85C8 85 5 58 20 52C16 36 28 29 36 32C42 20 62 21 66 33C78 31 85 42 80 52C95 58 92 85 70 85Z",
    crown: 24,
    brow: 32,
  },
  ghost: {
    d: "M18 55C18 35 31 23 50 23S82 35 82 55V82Q82 91 74 86Q70 82 66 86Q61 91 56 86.5Q50 81.5 44 86.5Q39 91 34 86Q30 82 26 86Q18 91 18 82Z",
    crown: 23,
    brow: 27,
  },
  bloom: { d: scallops(56, 23.5, 12.5, 8) + ring(50, 56, 26), crown: 23, brow: 28 },
  gem: {
    d: "M44 22.5Q50 19 56 22.5L77 35Q83 38.5 83 45V67Q83 73.5 77 77L56 88Q50 91 44 88L23 77Q17 73.5 17 67V45Q17 38.5 23 35Z",
    crown: 21,
    brow: 28.5,
  },
};

/** @param {FigureRecipe} recipe @param {Drawn[]} parts */
const onCrown = ({ body }, ...parts) => placed(`translate(0 ${BODIES[body].crown})`, ...parts);

/** @param {FigureRecipe} recipe @param {Piece[]} left */
const onBrow = ({ body }, ...left) => placed(`translate(0 ${BODIES[body].brow})`, pair(...left));

/** Each is drawn upwards from 0. @type {Parts<"top">} */
export const TOPS = {
  none: () => null,
  antenna: (r) =>
    onCrown(r, line("M50 4V-8", mix(r.color, INK, 0.3), 3), dot(50, -10, 5, r.accent)),
  sprout: (r) =>
    onCrown(
      r,
      line("M50 4V-5", "#2f8f57", 2.6),
      shape("M50-4C49-14 58-17 66-15C66-7 59-2 50-4Z", "#3fae6a"),
      shape("M50-3C50-11 44-13 37-12C37-6 43-1 50-3Z", "#2f8f57"),
    ),
  cat: (r) => onBrow(r, soft("M24 14 24-9 42 2Z", r.color, 3), soft("M27 6V-4L35 1Z", r.accent, 1)),
  bear: (r) => onBrow(r, dot(28, 1, 10.5, r.color), dot(28, 1, 5.5, r.accent)),
  rabbit: (r) => onBrow(r, line("M38 6 34-13", r.color, 13), line("M36.5-1 34-13", r.accent, 5.5)),
  horns: (r) => onBrow(r, soft("M30 8Q21-1 25-12Q29-3 40 1Z", r.accent, 1.5)),
  halo: (r) => onCrown(r, line("M35-9a15 4 0 1 0 30 0a15 4 0 1 0-30 0", r.accent, 3.4)),
};

/** Around the point between the eyes. @type {Parts<"marking">} */
export const MARKINGS = {
  none: () => null,
  cheeks: (r) => atEachEye(r, () => oval(-5.5, 7.5, 4, 2.6, BLUSH, 0.6)),
  mask: (r) => line("M-7 2.5H7", mix(r.color, WHITE, 0.72), 27),
  screen: () => soft("M-12-2.5H12V7H-12Z", SCREEN, 8.5),
  spots: (r) => shape(ring(8, -14, 3) + ring(14.5, -10.5, 1.9) + ring(1.5, -15.5, 1.5), r.accent),
};

/** @param {FigureRecipe} recipe */
function inkOf({ marking, color }) {
  if (marking === "screen") return mix(color, WHITE, 0.75);
  return marking === "mask" ? INK : inkOn(color);
}

/** @param {FigureRecipe} recipe */
function creature(recipe) {
  const { d } = BODIES[recipe.body];
  return placed(
    posture(recipe, 70),
    moving("top", TOPS[recipe.top](recipe)),
    placed("translate(0 2.5)", shape(d, mix(recipe.color, "#2a1a5e", 0.25))),
    shape(d, recipe.color),
    placed(
      "translate(50 54) scale(1.22)",
      MARKINGS[recipe.marking](recipe),
      features(recipe, inkOf(recipe), 9),
    ),
  );
}

/** @param {FigureRecipe} recipe */
export const figure = (recipe) => [
  moving("head", moving("whole", creature(recipe))),
  unseen(
    "dots",
    [28, 50, 72].map((x) => dot(x, 54, 8, recipe.color)),
  ),
];

/** @param {FigureRecipe[]} three */
export const huddle = ([left, right, front]) => [
  placed("translate(-2 10) scale(.62)", creature(left)),
  placed("translate(40 10) scale(.62)", creature(right)),
  placed("translate(15 30) scale(.7)", creature(front)),
];
