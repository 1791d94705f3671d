/** A drawing as SVG. */
/** @import { Drawing, Piece } from "./shapes.js" */
import { svg } from "../../core/dom.js";

/** The square of a drawing that is shown. @typedef {[x: number, y: number, edge: number]} View */

/** @type {View} */
export const WHOLE = [0, 0, 100];

/** @param {Drawing} drawing @param {View} [view] */
export function asSvg({ family, pieces }, [x, y, edge] = WHOLE) {
  const pen = { "stroke-linecap": "round", "stroke-linejoin": "round" };
  const props = { viewBox: `${x} ${y} ${edge} ${edge}`, class: family, "aria-hidden": true };
  return svg("svg", { ...props, ...pen }, pieces.map(element));
}

/** @param {Piece} piece @returns {Element} */
function element(piece) {
  if ("d" in piece) {
    const { width, ...props } = piece;
    return svg("path", { ...props, "stroke-width": width });
  }
  const { name, transform, unseen, pieces } = piece;
  return svg("g", { class: name, transform, opacity: unseen && 0 }, pieces.map(element));
}

/** Without what only a mood needs, it has a third of the elements. @param {Drawing} drawing @returns {Drawing} */
export const atRest = ({ family, pieces }) => ({ family, pieces: pieces.flatMap(resting) });

/** @param {Piece} piece @returns {Piece[]} */
function resting(piece) {
  if ("d" in piece) return [piece];
  const pieces = piece.unseen ? [] : piece.pieces.flatMap(resting);
  if (!piece.transform) return pieces;
  return pieces.map((each) => ({
    ...each,
    transform: `${piece.transform} ${each.transform ?? ""}`,
  }));
}
