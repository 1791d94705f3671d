/** What avatars are drawn with, on a square of 100. A drawing is plain data: see `output.js`. */

/** @typedef {{d: string, fill: string, opacity?: number, stroke?: string, width?: number}} Path */
/** @typedef {{pieces: Piece[], transform?: string, name?: string, unseen?: true}} Group */
/** @typedef {Path | Group} Piece */
/** @typedef {Piece | null | Piece[]} Drawn */
/** @typedef {{family: string, pieces: Piece[]}} Drawing */

export const INK = "#241c2b";
export const WHITE = "#ffffff";
export const BLUSH = "#ff6b81";

/** @param {string} d @param {string} fill @param {number} [opacity] @returns {Piece} */
export const shape = (d, fill, opacity) => ({ d, fill, opacity });

/** @param {string} d @param {string} stroke @param {number} width @param {string} [fill] @returns {Piece} */
export const line = (d, stroke, width, fill = "none") => ({ d, stroke, width, fill });

/** A shape with round corners. @param {string} d @param {string} color @param {number} radius */
export const soft = (d, color, radius) => line(d, color, radius * 2, color);

/** The outline of a circle or an oval, for a path. @param {number} x @param {number} y @param {number} r */
export const ring = (x, y, r, ry = r) =>
  `M${x - r} ${y}a${r} ${ry} 0 1 0 ${2 * r} 0a${r} ${ry} 0 1 0 ${-2 * r} 0`;

/** @param {number} x @param {number} y @param {number} rx @param {number} ry @param {string} fill @param {number} [opacity] */
export const oval = (x, y, rx, ry, fill, opacity) => shape(ring(x, y, rx, ry), fill, opacity);

/** @param {number} x @param {number} y @param {number} r @param {string} fill */
export const dot = (x, y, r, fill) => shape(ring(x, y, r), fill);

/** Circles at even steps along an arc. @param {number} y Of its centre. @param {number} reach @param {number} r @param {number} count @param {number} [degrees] */
export function scallops(y, reach, r, count, degrees = 360 - 360 / count) {
  const circles = Array.from({ length: count }, (_, n) => {
    const angle = ((n / (count - 1) - 0.5) * degrees * Math.PI) / 180;
    return ring(50 + reach * Math.sin(angle), y - reach * Math.cos(angle), r);
  });
  return circles.join("");
}

/** @param {Drawn[]} drawn */
export const together = (...drawn) => ({ pieces: drawn.flat().filter((each) => each !== null) });

/** By `translate(x y)`, `scale(x y)`, `scale(both)` and `rotate(degrees)`. @param {string} transform @param {Drawn[]} drawn @returns {Piece} */
export const placed = (transform, ...drawn) => ({ transform, ...together(...drawn) });

/** What `avatar.css` moves. @param {string} name @param {Drawn[]} drawn @returns {Piece} */
export const moving = (name, ...drawn) => ({ name, ...together(...drawn) });

/** What only a mood shows. @param {string} name @param {Drawn[]} drawn @returns {Piece} */
export const unseen = (name, ...drawn) => ({ name, unseen: true, ...together(...drawn) });

/** These on the left, and their mirror image on the right. @param {Piece[]} left */
export const pair = (...left) => together(left, placed("translate(100 0) scale(-1 1)", left));

/** @param {string} color */
const channels = (color) => [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));

/** @param {string} color @param {string} other @param {number} share Of the other. */
export function mix(color, other, share) {
  const to = channels(other);
  const mixed = channels(color).map((from, n) => Math.round(from + (to[n] - from) * share));
  return `#${mixed.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
}

/** What can be seen on `color`. @param {string} color */
export function inkOn(color) {
  const [red, green, blue] = channels(color);
  return 0.3 * red + 0.59 * green + 0.11 * blue < 72 ? WHITE : INK;
}
