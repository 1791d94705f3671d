/**
 * A drawing without what only a mood needs. A browser pays for each element and each transform in
 * every frame of a scroll, so all moves but a tilt are worked into the paths.
 */
/** @import { Drawing, Piece } from "./shapes.js" */

/** What a stretch and then a shift do to x and to y. @typedef {{scale: number[], shift: number[]}} Move */

/** @type {Move} */
const STAY = { scale: [1, 1], shift: [0, 0] };
const COMMAND = /([MLHVCSQTAZ])([^MLHVCSQTAZ]*)/gi;
const NUMBER = /-?(?:\d*\.)?\d+(?:e-?\d+)?/g;

/** @param {Drawing} drawing @returns {Drawing} */
export const atRest = ({ family, pieces }) => ({
  family,
  pieces: pieces.flatMap((each) => resting(each, STAY)),
});

/** @param {Piece} piece @param {Move} move @returns {Piece[]} */
function resting(piece, move) {
  if ("d" in piece) {
    if (move === STAY) return [piece];
    return [
      { ...piece, d: moved(piece.d, move), width: piece.width && piece.width * move.scale[1] },
    ];
  }
  const { transform = "", unseen, pieces } = piece;
  if (unseen) return [];
  if (!transform.includes("rotate")) {
    const further = [...transform.matchAll(/(\w+)\((.*?)\)/g)].reduce(after, move);
    return pieces.flatMap((each) => resting(each, further));
  }
  const whole = `translate(${move.shift}) scale(${move.scale}) ${transform}`;
  return [{ transform: whole, pieces: pieces.flatMap((each) => resting(each, STAY)) }];
}

/** @param {Move} move @param {string[]} step @returns {Move} */
function after({ scale, shift }, [, step, numbers]) {
  const [x, y = x] = numbers.split(" ").map(Number);
  const scaled = [x * scale[0], y * scale[1]];
  if (step === "scale") return { scale: scaled, shift };
  return { scale, shift: [shift[0] + scaled[0], shift[1] + scaled[1]] };
}

/** Most paths are the same in every drawing. @type {Map<string, {command: string, numbers: number[]}[]>} */
const parsed = new Map();

/** @param {string} d */
function commandsOf(d) {
  let commands = parsed.get(d);
  commands ??= [...d.matchAll(COMMAND)].map(([, command, given]) => ({
    command,
    numbers: (given.match(NUMBER) ?? []).map(Number),
  }));
  parsed.set(d, commands);
  return commands;
}

/** Each arc has a command of its own. @param {string} d @param {Move} move */
function moved(d, { scale, shift }) {
  let path = "";
  for (const { command, numbers } of commandsOf(d)) {
    const by = command < "a" ? shift : STAY.shift;
    const isArc = command === "a" || command === "A";
    const firstAxis = command === "v" || command === "V" || isArc ? 1 : 0;
    path += command;
    if (isArc) {
      const [rx, ry, , large, sweep] = numbers;
      const turn = scale[0] < 0 ? 1 - sweep : sweep;
      path += `${written(Math.abs(rx * scale[0]))}${written(ry * scale[1])}0 ${large} ${turn} `;
    }
    for (let at = isArc ? 5 : 0; at < numbers.length; at++) {
      const axis = (at + firstAxis) % 2;
      path += written(numbers[at] * scale[axis] + by[axis]);
    }
  }
  return path;
}

/** A whole number is written far quicker than a fraction. @param {number} value */
const written = (value) => `${Math.round(value * 1000)}e-3 `;
