/** The two drawings: columns over days, and bars in order of size. Both stretch to any width. */
/** @import { Plot, Point } from "./chart.js" */
import { fill, h, kept, svg } from "../core/dom.js";
import { compact } from "../core/format.js";
import { locale, t } from "../core/language.js";
import { note } from "../ui/text.js";

const MOST_BARS = 8;

const whole = new Intl.NumberFormat(locale);
const percent = new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 });

/** @param {number | null} value @param {boolean} [share] */
export const exactly = (value, share) =>
  value === null ? t("Unknown", "未知") : (share ? percent : whole).format(value);

/** @param {Point} point */
const totalOf = ({ values }) =>
  values.reduce((/** @type {number} */ sum, value) => sum + (value ?? 0), 0);

/** @param {Plot} plot @param {Point} point */
const lines = ({ series, shares }, point) =>
  series.map(({ name }, index) => `${name}${t(": ", "：")}${exactly(point.values[index], shares)}`);

/** A round number from `most` up, whose half is whole. @param {number} most */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const steps = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => Math.round(step * unit));
  return steps.find((top) => top >= most && top % 2 === 0) ?? most;
}

/**
 * Each value of a point, with where it starts and its length as percentages of `top`.
 * @param {Plot} plot @param {Point} point @param {number} top
 */
function stacked({ series }, point, top) {
  let end = 0;
  return series.map(({ tone }, index) => {
    const length = (100 * (point.values[index] ?? 0)) / top;
    end += length;
    return { tone, start: end - length, length };
  });
}

/** @param {string} title @param {Plot} plot */
export function columns(title, plot) {
  const { points, shares } = plot;
  const top = shares ? 1 : ceiling(Math.max(...points.map(totalOf)));
  const slot = 100 / points.length;
  const width = Math.min(slot * 0.68, 12);
  const tip = h("div", { class: "tip small", hidden: true, "aria-hidden": true });

  /** @param {Point} point @param {number} index */
  const column = (point, index) => {
    const middle = (index + 0.5) * slot;
    const onpointerenter = () => {
      fill(
        tip,
        h("strong", {}, point.label),
        lines(plot, point).map((line) => h("p", {}, line)),
      );
      const side =
        middle > 50 ? `auto ${100 - middle + width / 2}%` : `${middle + width / 2}% auto`;
      tip.style.insetInline = side;
      tip.hidden = false;
    };
    const parts = stacked(plot, point, top).map(({ tone, start, length }) =>
      svg("rect", {
        class: tone,
        x: middle - width / 2,
        y: 100 - start - length,
        width,
        height: length,
      }),
    );
    const area = svg("rect", { class: "slot", x: index * slot, width: slot, height: 100 });
    return svg("g", { onpointerenter }, area, parts);
  };
  const onpointerleave = (/** @type {PointerEvent} */ event) => {
    tip.hidden = event.pointerType !== "touch";
  };
  const picture = svg(
    "svg",
    {
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": title,
      onpointerleave,
    },
    svg("path", { class: "rules", d: "M0 0H100M0 50H100M0 100H100" }),
    points.map(column),
  );
  const marks = [top, top / 2, 0].map((mark) =>
    h("span", {}, shares ? exactly(mark, true) : compact(mark)),
  );
  const ends = [...new Set([points[0], points[points.length - 1]])];
  return h(
    "div",
    { class: "columns" },
    h("div", { class: "scale muted small", "aria-hidden": true }, marks),
    kept(h("div", { class: "plot" }, picture, tip), plot),
    h(
      "div",
      { class: "days muted small", "aria-hidden": true },
      ends.map(({ label }) => h("span", {}, label)),
    ),
  );
}

/** @param {Plot} plot */
export function bars(plot) {
  const ranked = plot.points.toSorted((a, b) => totalOf(b) - totalOf(a));
  const top = totalOf(ranked[0]) || 1;
  /** @param {Point} point */
  const bar = (point) => {
    const parts = stacked(plot, point, top).map(({ tone, start, length }) =>
      svg("rect", { class: tone, x: start, width: length, height: 1 }),
    );
    const total = point.values.every((value) => value === null)
      ? exactly(null)
      : compact(totalOf(point));
    const guessed = plot.series.some(({ tone }, index) => tone === "guess" && point.values[index]);
    return h(
      "li",
      { title: [point.label, ...lines(plot, point)].join("\n") },
      h(point.href ? "a" : "span", { class: "clip", href: point.href, dir: "auto" }, point.label),
      svg("svg", { viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-hidden": true }, parts),
      h("span", { class: "muted small" }, guessed && "≈ ", total),
    );
  };
  const rest = ranked.length - MOST_BARS;
  const others = t(`And ${rest} more, in the exact values.`, `另有 ${rest} 项，见具体数值。`);
  return h(
    "div",
    { class: "stack" },
    h("ol", { class: "bars" }, ranked.slice(0, MOST_BARS).map(bar)),
    rest > 0 && note(others),
  );
}
