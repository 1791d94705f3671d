/** The eyes, mouths and glasses that both families have. Each is drawn around 0, 0. */
/** @import { Recipe } from "./recipes.js" */
/** @import { Drawn } from "./shapes.js" */
import {
  BLUSH,
  dot,
  INK,
  line,
  moving,
  oval,
  placed,
  ring,
  shape,
  soft,
  unseen,
  WHITE,
} from "./shapes.js";

/** The left one. @type {Record<Recipe["eyes"], (ink: string) => Drawn>} */
export const EYES = {
  dots: (ink) => [dot(0, 0, 3.2, ink), dot(0.9, -1.1, 0.95, WHITE)],
  tall: (ink) => line("M0-2V2", ink, 4.8),
  wide: () => [oval(0, 0, 4.7, 5, WHITE), dot(0.5, 0.2, 3.1, INK), dot(1.4, -1, 1, WHITE)],
  lashes: (ink) => [
    oval(0, 0, 3.1, 3.6, ink),
    line("M0-2.8Q-3-1.6-5-3.4", ink, 1.5),
    dot(0.9, -1.2, 1, WHITE),
  ],
  calm: (ink) => [shape("M-3.2-1a3.2 3.8 0 0 0 6.4 0Z", ink), line("M-4-1.2H3.8", ink, 1.7)],
  happy: (ink) => line("M-3.5 1.5Q0-3.8 3.5 1.5", ink, 2.3),
};

/** `w` is half its width. @type {Record<Recipe["mouth"], (ink: string, w: number) => Drawn>} */
export const MOUTHS = {
  smile: (ink, w) => line(`M${-w}-1Q0 5 ${w}-1`, ink, 2.1),
  grin: (ink, w) => [
    soft(`M${-w}-1.2H${w}C${w} 7 ${-w} 7 ${-w}-1.2Z`, ink, 0.7),
    oval(0, 3.3, w * 0.5, 1.6, BLUSH),
    line(`M${1.6 - w}-.3H${w - 1.6}`, WHITE, 1.5),
  ],
  flat: (ink, w) => line(`M${1.5 - w} .6Q0 1.8 ${w - 1.5} .6`, ink, 2.1),
  smirk: (ink, w) => line(`M${1.5 - w} 1.2Q${w / 2} 3 ${w}-1.4`, ink, 2.1),
  small: (ink, w) => oval(0, 1, w * 0.42, 2.7, ink),
  cat: (ink, w) => line(`M${-w} 0Q${-w / 2} 4.4 0 0Q${w / 2} 4.4 ${w} 0`, ink, 1.9),
};

/** The left lens. @type {Record<Recipe["glasses"], (ink: string) => Drawn>} */
export const GLASSES = {
  none: () => null,
  round: (ink) => line(ring(0, 0, 7.4), ink, 1.6, "#ffffff30"),
  square: (ink) =>
    line(
      "M-5-5.6H5q2.4 0 2.4 2.4V2q0 4-4 4H-3.4q-4 0-4-4V-3.2q0-2.4 2.4-2.4Z",
      ink,
      1.8,
      "#ffffff30",
    ),
  shades: (ink) => [
    line("M-7.6-5H7.4V0q0 6.4-7.4 6.4T-7.6 0Z", ink, 1.6, INK),
    line("M-4 1-1-2", "#ffffff70", 1.4),
  ],
};

/** How far each eye is from the middle. @param {Recipe} recipe */
const eyeReach = ({ eye_gap }) => 10.5 + eye_gap * 0.45;

/** @param {Recipe} recipe @param {() => Drawn} left */
export function atEachEye(recipe, left) {
  const [x, y] = [eyeReach(recipe), -recipe.eye_height * 0.5];
  return [1, -1].map((side) => placed(`translate(${-side * x} ${y}) scale(${side} 1)`, left()));
}

/** Around the point between the eyes. @param {Recipe} recipe @param {string} ink @param {number} drop To the mouth. */
export function features(recipe, ink, drop) {
  const size = `scale(${1 + recipe.eye_size * 0.05})`;
  const open = atEachEye(recipe, () => placed(size, EYES[recipe.eyes](ink)));
  const shut = atEachEye(recipe, () => line("M-3.5 0Q0 3.4 3.5 0", ink, 2));
  const [x, y] = [eyeReach(recipe) - 7.4, -recipe.eye_height * 0.5 - 1.5];
  return [
    moving("gaze", moving("eyes", open), unseen("lids", shut)),
    placed(`translate(0 ${drop})`, MOUTHS[recipe.mouth](ink, 5.6 + recipe.mouth_width * 0.4)),
    ...(recipe.glasses === "none"
      ? []
      : [
          ...atEachEye(recipe, () => GLASSES[recipe.glasses](ink)),
          line(`M${-x} ${y}Q0 ${y - 1.5} ${x} ${y}`, ink, 1.6),
        ]),
  ];
}

/** @param {Recipe} recipe @param {number} y The point that it leans around. */
export const posture = ({ tilt, width }, y) =>
  `translate(50 ${y}) rotate(${tilt * 1.8}) scale(${1 + width * 0.018} 1) translate(-50 ${-y})`;
