/** A drawing as SVG. */
/** @import { Drawing, Piece } from "./shapes.js" */
import { svg } from "../../core/dom.js";

/** The square of a drawing that is shown. @typedef {[x: number, y: number, edge: number]} View */

/** @type {View} */
export const WHOLE = [0, 0, 100];

const SVG = "http://www.w3.org/2000/svg";
/** @type {Record<string, string>} */
const ATTRIBUTES = { name: "class", width: "stroke-width" };

/** @param {Drawing} drawing @param {View} [view] */
export function asSvg({ family, pieces }, [x, y, edge] = WHOLE) {
  const pen = { "stroke-linecap": "round", "stroke-linejoin": "round" };
  const props = { viewBox: `${x} ${y} ${edge} ${edge}`, class: family, "aria-hidden": true };
  return svg("svg", { ...props, ...pen }, pieces.map(element));
}

/** @param {Piece} piece @returns {Element} */
function element(piece) {
  const made = document.createElementNS(SVG, "d" in piece ? "path" : "g");
  for (const [key, value] of Object.entries(piece)) {
    if (key === "pieces") made.append(.../** @type {Piece[]} */ (value).map(element));
    else if (key === "unseen") made.setAttribute("opacity", "0");
    else if (value !== undefined) made.setAttribute(ATTRIBUTES[key] ?? key, `${value}`);
  }
  return made;
}
