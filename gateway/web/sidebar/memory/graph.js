/** The lines between commits. Each row draws its own part, so that it can be any height. */
import { h, svg } from "../../core/dom.js";

const [LANE, DOT_Y, BEND_Y] = [14, 19, 40];
const MOST_LANES = 10;
const COLOURS = 4;

/**
 * @typedef {object} Junction
 * @property {number} lane The commit's own.
 * @property {number[]} arriving The lanes that end in it, from above.
 * @property {number[]} leaving The lanes of its parents.
 * @property {number[]} passing
 * @property {number} width The most lanes of any row.
 */

/** @param {{commit: string, parents: string[]}[]} commits Each before its parents. @returns {Junction[]} */
export function junctions(commits) {
  /** The commit that each lane leads to. @type {(string | null)[]} */
  const lanes = [];
  const free = () => (lanes.includes(null) ? lanes.indexOf(null) : lanes.push(null) - 1);
  /** @param {(awaited: string | null) => unknown} test */
  const where = (test) => [...lanes.keys()].filter((lane) => test(lanes[lane]));
  const rows = commits.map(({ commit, parents }) => {
    const arriving = where((awaited) => awaited === commit);
    const lane = arriving[0] ?? free();
    for (const each of arriving) lanes[each] = null;
    const passing = where(Boolean);
    const leaving = parents.map((parent, index) => {
      const to = !index ? lane : lanes.includes(parent) ? lanes.indexOf(parent) : free();
      lanes[to] = parent;
      return to;
    });
    return { lane, arriving, leaving, passing };
  });
  return rows.map((row) => ({ ...row, width: Math.min(lanes.length, MOST_LANES) }));
}

/** Lanes beyond the tenth share the last. @param {Junction} junction */
export function graph({ lane, arriving, leaving, passing, width }) {
  /** @param {number} of */
  const x = (of) => (Math.min(of, width - 1) + 0.5) * LANE;
  /** @param {number} of */
  const tone = (of) => `lane-${of % COLOURS}`;
  /** @param {number} of @param {number} y1 */
  const down = (of, y1) => svg("line", { class: tone(of), x1: x(of), x2: x(of), y1, y2: "102%" });
  /** @param {number} of @param {number} y */
  const bend = (of, y) =>
    svg("path", { class: tone(of), d: `M${x(lane)} ${DOT_Y}Q${x(of)} ${DOT_Y} ${x(of)} ${y}` });
  const dot = `${tone(lane)}${leaving.length > 1 ? " merge" : ""}`;
  return h(
    "span",
    { class: "graph", "aria-hidden": true },
    svg(
      "svg",
      { width: width * LANE },
      passing.map((each) => down(each, 0)),
      arriving.map((each) => bend(each, 0)),
      leaving.map((each) => [bend(each, BEND_Y), down(each, BEND_Y)]),
      svg("circle", { class: dot, cx: x(lane), cy: DOT_Y, r: 3.5 }),
    ),
  );
}
