/** A chart with its legend, and its exact values in a table. */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { note } from "../ui/text.js";
import { bars, columns, exactly } from "./plots.js";

const MOST_UNSEEN_ROWS = 200;

/**
 * @typedef {object} Point
 * @property {string} label
 * @property {(number | null)[]} values One for each series. Null is unknown, and never drawn as 0.
 * @property {string} [href]
 *
 * @typedef {object} Plot
 * @property {Series[]} series
 * @property {Point[]} points
 * @property {boolean} [shares] The values are parts of 1.
 * @property {string} [note]
 *
 * @typedef {{name: string, tone: "main" | "soft" | "second" | "guess"}} Series
 */

/**
 * Make it once and `show` each new plot, so that an open table stays open.
 * @param {string} title @param {"columns" | "bars"} shape @param {string} nothing
 */
export function chart(title, shape, nothing) {
  const [drawing, table] = [
    h("div", { class: "grow" }),
    h("div", { class: "values", tabindex: 0, role: "group", "aria-label": title }),
  ];
  const summary = h("summary", { class: "muted small" }, t("Exact values", "具体数值"));
  const details = h("details", {}, summary, table);
  const caption = h("figcaption", {}, h("h3", {}, title));
  const element = h("figure", { class: "chart card stack" }, caption, drawing, details);

  /** @param {Plot} plot */
  const draw = (plot) =>
    details.hidden
      ? h("p", { class: "muted nothing" }, nothing)
      : h(
          "div",
          { class: "stack" },
          shape === "columns" ? columns(title, plot) : bars(plot),
          plot.series.length > 1 && legend(plot.series),
          plot.note && note(plot.note),
        );
  /** @param {Plot} plot */
  const show = (plot) => {
    const known = plot.points.flatMap((point) => point.values);
    details.hidden = !known.some((value) => (plot.shares ? value !== null : value !== 0));
    reconcile(drawing, [plot], () => "plot", draw);
    const fillTable = () => reconcile(table, [plot], () => "table", values);
    details.ontoggle = fillTable;
    if (details.open || plot.points.length <= MOST_UNSEEN_ROWS) fillTable();
  };
  return { element, show };
}

/** A row of large figures. @param {string[][]} facts Each a name and its value. */
export function tiles(facts) {
  const cards = facts.map(([name, value]) =>
    h("div", { class: "card" }, h("dt", { class: "muted small" }, name), h("dd", {}, value)),
  );
  return h("dl", { class: "totals" }, cards);
}

/** @param {Series[]} series */
function legend(series) {
  const keys = series.map(({ name, tone }) =>
    h("li", { class: "row" }, h("i", { class: tone }), name),
  );
  return h("ul", { class: "legend row wrap muted small" }, keys);
}

/** @param {Plot} plot */
function values({ series, points, shares }) {
  const rows = points.map((point) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", dir: "auto" }, point.label),
      point.values.map((value) => h("td", {}, exactly(value, shares))),
    ),
  );
  const heads = series.map(({ name }) => h("th", { scope: "col" }, name));
  return h(
    "table",
    { class: "small" },
    h("thead", {}, h("tr", {}, h("td"), heads)),
    h("tbody", {}, rows),
  );
}
