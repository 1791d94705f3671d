/** A card with a square for each day of 26 weeks. The arrow keys and a touch read one out. */
/** @import { Tally } from "../protocol.js" */
import { h, kept, svg } from "../core/dom.js";
import { compact } from "../core/format.js";
import { locale, t } from "../core/language.js";
import { DAY_MS, dayLabel, daysUpTo } from "./period.js";
import { exactly } from "./plots.js";

const [CELL, PITCH, TOP] = [11, 13, 15];
const LEVELS = 4;
const month = new Intl.DateTimeFormat(locale, { month: "short", timeZone: "UTC" });

/** @param {string} title @param {{since: string, until: string}} period @param {Tally} tally @param {string} [sign] Before each number. */
export function heatMap(title, { since, until }, tally, sign = "") {
  const days = daysUpTo(until, (Date.parse(until) - Date.parse(since)) / DAY_MS + 1);
  const counts = days.map((day) => tally.days[day] ?? 0);
  const most = Math.max(1, ...counts);
  const sum = sign + compact(counts.reduce((a, b) => a + b));
  const resting = t(`${sum} in 26 weeks`, `26 周共 ${sum}`);
  const readout = h("span", { class: "grow", role: "status" }, resting);

  let at = -1;
  /** @param {number} index */
  const point = (index) => {
    cells[at]?.classList.remove("at");
    at = index;
    cells[at]?.classList.add("at");
    readout.textContent =
      at < 0 ? resting : `${dayLabel(days[at])} · ${counts[at] ? sign : ""}${exactly(counts[at])}`;
  };
  const cells = counts.map((count, index) =>
    svg("rect", {
      // By the root, so that one busy day does not make all the others pale.
      class: `level-${Math.ceil(LEVELS * Math.sqrt(count / most))}`,
      x: Math.floor(index / 7) * PITCH,
      y: TOP + (index % 7) * PITCH,
      width: CELL,
      height: CELL,
      rx: 2.5,
      onpointerenter: () => point(index),
    }),
  );
  const months = days.map(
    (day, index) =>
      day.endsWith("-01") &&
      index < 24 * 7 &&
      svg("text", { x: Math.floor(index / 7) * PITCH, y: 10 }, month.format(new Date(day))),
  );
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 }[event.key];
    if (!step) return;
    event.preventDefault();
    point(at < 0 ? days.length - 1 : Math.max(0, Math.min(at + step, days.length - 1)));
  };
  const picture = svg(
    "svg",
    {
      viewBox: `-1 0 ${26 * PITCH} ${TOP + 7 * PITCH}`,
      role: "img",
      tabindex: 0,
      "aria-label": t(
        `${title}. The arrow keys go from day to day.`,
        `${title}。用方向键逐日查看。`,
      ),
      onkeydown,
      onblur: () => point(-1),
      onpointerleave: (/** @type {PointerEvent} */ event) =>
        event.pointerType === "touch" || point(-1),
    },
    months,
    cells,
  );
  const shades = Array.from({ length: LEVELS + 1 }, (_, level) =>
    h("i", { class: `level-${level}` }),
  );
  const scale = h(
    "span",
    { class: "shades", "aria-hidden": true },
    t("Less", "少"),
    shades,
    t("More", "多"),
  );
  const card = h(
    "figure",
    { class: "heat-map card stack" },
    h("figcaption", {}, h("h3", {}, title)),
    picture,
    h("p", { class: "row muted small" }, readout, scale),
  );
  return kept(card, until, sign, JSON.stringify(tally.days));
}
