/** A head and shoulders. The head spans 26 to 74 across, and 22 to 77 down. */
/** @import { PersonRecipe } from "../../protocol.js" */
/** @import { Drawn } from "./shapes.js" */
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
  together,
  unseen,
  WHITE,
} from "./shapes.js";

/** @template {keyof PersonRecipe} K @typedef {Record<PersonRecipe[K], (color: string, recipe: PersonRecipe) => Drawn>} Parts */

const GOLD = "#f7c548";
const CROWN = "M24.5 52C19 28 32 16 50 16S81 28 75.5 52H73";
const SHOULDERS = "M13 108C13 90 26 83 41 81H59C74 83 87 90 87 108Z";

/** The jaw, from the right ear to the left. @type {Record<PersonRecipe["face"], string>} */
export const FACES = {
  oval: "C74 67 62 77 50 77S26 67 26 52",
  round: "C76 68 65 76 50 76S24 68 26 52",
  square: "V60C74 71 64 77 50 77S26 71 26 60V52",
  heart: "C73 65 58 78 50 78S27 65 26 52",
};

/** @param {string} color @param {string} d */
const sheen = (color, d = "M32 27Q37 21.5 45 20.5") => line(d, mix(color, WHITE, 0.2), 2);

/** @type {Parts<"fringe">} */
export const FRINGES = {
  none: () => null,
  crop: (c) =>
    soft(
      "M26 49C23 29 34 19.5 50 19.5S77 29 74 49C72 44 72 38 68 33Q50 29 32 33C28 38 28 44 26 49Z",
      c,
      0.8,
    ),
  swept: (c) => [shape(`${CROWN}C72 45 68 39 65 32C58 40 42 43 30 42Q27.5 46 27 52Z`, c), sheen(c)],
  parted: (c) => [shape(`${CROWN}C71 42 56 40 50 29C44 40 29 42 27 52Z`, c), sheen(c)],
  blunt: (c) => [
    shape(`${CROWN}L71 41.5Q66 40.5 62 40.5L60.5 35 59 40.3Q42 39 29 41.5L27 52Z`, c),
    sheen(c),
  ],
  quiff: (c) => [
    shape(
      "M25 52C21 38 23 28 30 24C31 13 46 10 58 12Q66 13 72 10Q74 17 71 23C78 29 78 40 75 52H73C72 44 71 38 67 33Q50 37 34 32C29 37 28 44 27 52Z",
      c,
    ),
    sheen(c, "M36 23Q42 16 54 17"),
  ],
  tousled: (c) =>
    soft(
      "M25.5 50Q21 40 23 32L20 29 27 25Q30 18 38 17L38 12.5 47 15.5 55 11.5 58 16Q68 16 72 23L78 25 76 31Q79 40 74.5 50L69 35 64 39 59 32 50 39.5 47 32 37 39 34 34Q28 40 25.5 50Z",
      c,
      1,
    ),
  curls: (c) => [shape(scallops(43, 22, 7.5, 8, 168), c), shape(scallops(58, 27.5, 6.4, 5, 76), c)],
};

/** What is behind the head. @type {Parts<"hair">} */
export const HAIR = {
  none: () => null,
  bob: (c) =>
    shape(
      "M21 46C21 25 33 16 50 16S79 25 79 46C79 54 83 62 81 69Q79 77 66 77H34Q21 77 19 69C17 62 21 54 21 46Z",
      c,
    ),
  long: (c) =>
    shape("M21 46C21 25 33 16 50 16S79 25 79 46C79 62 83 78 82 98H18C17 78 21 62 21 46Z", c),
  waves: (c) =>
    pair(
      shape(
        "M51 16C33 16 22 24 21 40C20 48 14 51 16 59C17 65 11 69 13 77C15 86 24 91 36 90H51Z",
        c,
      ),
    ),
  bun: (c) => [dot(50, 14, 10, c), sheen(c, "M44 11Q46 7.5 50 7.5")],
  buns: (c) => pair(dot(26, 22, 10.5, c), sheen(c, "M20 20Q21 16 25 15.5")),
  ponytail: (c, { clothes_color }) => [
    shape("M66 22C76 10 92 19 90 38C89 52 86 60 90 72C77 70 74 56 75 42Z", c),
    dot(73, 25, 4.5, clothes_color),
  ],
  braids: (c, { clothes_color }) =>
    pair(
      shape(ring(25, 57, 6) + ring(23, 65.5, 5.7) + ring(21.5, 73.5, 5.2) + ring(20, 83, 3.8), c),
      line("M18 78.5l5.5.8", clothes_color, 2.6),
    ),
  afro: (c) => shape(scallops(41, 25, 10.5, 12) + ring(50, 41, 26), c),
};

/** The left one. @type {Parts<"brows">} */
export const BROWS = {
  soft: (c) => line("M-4-7.3Q-.5-9.8 3.4-8.2", c, 1.6),
  straight: (c) => line("M-3.8-8H3.6", c, 1.9),
  thick: (c) => line("M-4-7.6Q-1-9.2 3.4-8.2", c, 3),
  none: () => null,
};

/** @param {string} color */
const moustache = (color) =>
  pair(shape("M50.2 61C46 58.5 42 60.5 39.5 64.5Q46 66 50.2 63.3Z", color));

/** @param {PersonRecipe} recipe */
const chin = ({ face }) => `M74 52${FACES[face]}C29 60 33 63 39 62Q50 58 61 62C67 63 71 60 74 52Z`;

/** @type {Parts<"beard">} */
export const BEARDS = {
  none: () => null,
  stubble: (c, recipe) => shape(chin(recipe), c, 0.24),
  moustache,
  goatee: (c) => [moustache(c), soft("M44 74.5Q50 73 56 74.5Q55 80 50 80T44 74.5Z", c, 0.6)],
  full: (c, recipe) => [
    soft(chin(recipe), c, 0.8),
    oval(50, 72, 16.5, 10.5, c),
    oval(50, 67.5, 9, 4.9, recipe.skin),
  ],
};

/** @param {PersonRecipe} recipe */
const shadeOf = ({ skin }) => mix(skin, "#7a2e1c", 0.22);

/** Over the shoulders and the neck. @type {Parts<"clothes">} */
export const CLOTHES = {
  tee: (c, recipe) => [
    shape("M41 80.5C41 92 59 92 59 80.5Z", shadeOf(recipe)),
    line("M40 82C41 92.5 59 92.5 60 82", mix(c, inkOn(c), 0.2), 2.4),
  ],
  collar: (_, recipe) => [
    shape("M42 80 50 91 58 80Z", shadeOf(recipe)),
    pair(soft("M41 79 49.5 89 42 94 36 83Z", "#fbfaf7", 0.8)),
  ],
  hoodie: (c) => [
    shape(
      "M28 83Q28 74 41 75Q42 85 50 86Q58 85 59 75Q72 74 72 83Q66 93 50 94Q34 93 28 83Z",
      mix(c, inkOn(c), 0.18),
    ),
    pair(line("M44 91V98", "#fbfaf7", 1.7)),
  ],
  turtleneck: (c) => soft("M41.5 75H58.5L59.5 85Q50 89 40.5 85Z", mix(c, inkOn(c), 0.16), 1.5),
  jacket: (c, recipe) => [
    shape("M40 81H60L56 108H44Z", "#fbfaf7"),
    shape("M42 80.5C42 90 58 90 58 80.5Z", shadeOf(recipe)),
    pair(soft("M40 80 45 104 33 92 36 89.5 33 84Z", mix(c, inkOn(c), 0.2), 0.6)),
  ],
};

/** @type {Parts<"accessory">} */
export const ACCESSORIES = {
  none: () => null,
  freckles: (_, { skin }) =>
    pair(
      shape(
        ring(33, 60, 0.8) + ring(37, 59.5, 0.8) + ring(35.5, 62.5, 0.8),
        mix(skin, "#4a1d0c", 0.55),
      ),
    ),
  earrings: () => pair(line(ring(24.5, 62.5, 3.2), GOLD, 1.7)),
  flower: () =>
    placed("translate(20 0)", shape(scallops(30, 4.6, 3.5, 5), "#fff4f6"), dot(50, 30, 2.8, GOLD)),
  headphones: (c) => [
    line("M22 48C19 6 81 6 78 48", "#363848", 3.8),
    pair(line("M21 49V57", c, 8), line("M25 47V59", "#363848", 4.5)),
  ],
  beanie: (c) => [
    dot(50, 10.5, 5, mix(c, WHITE, 0.55)),
    shape("M23.5 36C23 18 35 12 50 12S77 18 76.5 36Z", c),
    line("M25.5 37Q50 30 74.5 37", mix(c, inkOn(c), 0.2), 8.5),
  ],
};

/** Hair at the back needs some in front, and a hat covers what stands up. @param {PersonRecipe} recipe */
function hairdo({ hair, fringe, accessory }) {
  if (fringe === "none" && hair !== "none") fringe = "crop";
  if (accessory === "beanie" && ["quiff", "tousled"].includes(fringe)) fringe = "swept";
  if (accessory === "beanie" && ["bun", "buns"].includes(hair)) hair = "none";
  return { hair, fringe };
}

/** @param {PersonRecipe} recipe */
export function person(recipe) {
  const { skin, hair_color, clothes_color } = recipe;
  const { hair, fringe } = hairdo(recipe);
  const [shade, lean] = [shadeOf(recipe), posture(recipe, 72)];
  const edge = mix(skin, shade, 0.6);
  const brow = () => BROWS[recipe.brows](mix(hair_color, INK, 0.4), recipe);
  const head = [
    pair(dot(25.5, 54, 4.8, edge)),
    // The edge parts a face from a backdrop of its own colour.
    line(`M26 52V46C26 30 36 22 50 22S74 30 74 46V52${FACES[recipe.face]}Z`, edge, 0.9, skin),
    pair(oval(34.5, 61, 4.6, 3, BLUSH, 0.22)),
    BEARDS[recipe.beard](hair_color, recipe),
    line("M47.8 58.5Q50 60.5 52.2 58.5", mix(shade, INK, 0.15), 1.6),
    placed("translate(50 52)", moving("brows", atEachEye(recipe, brow))),
    FRINGES[fringe](hair_color, recipe),
    placed("translate(50 52)", features(recipe, inkOn(skin), 14.5)),
    ACCESSORIES[recipe.accessory](clothes_color, recipe),
  ];
  const thought = inkOn(recipe.backdrop);
  return [
    moving("head", placed(lean, HAIR[hair](mix(hair_color, INK, 0.14), recipe))),
    shape(SHOULDERS, clothes_color),
    shape("M42 68H58V82H42Z", shade),
    together(CLOTHES[recipe.clothes](clothes_color, recipe)),
    moving("head", placed(lean, ...head)),
    unseen(
      "dots",
      [74, 80, 86].map((x) => dot(x, 11, 2, thought)),
    ),
  ];
}
