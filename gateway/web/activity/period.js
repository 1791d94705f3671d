/** The days that the charts cover, which the URL holds as `?days=30`. */
import { h } from "../core/dom.js";
import { locale, t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { hrefWith, route } from "../core/route.js";
import { tabs } from "../ui/controls.js";

const PERIODS = [7, 1, 30, 90];
export const DAY_MS = 86_400_000;
const short = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });

/** Days are the host's, as ISO dates, so no time zone may shift them. @param {string} day */
export const dayLabel = (day) => short.format(new Date(day));

/** @param {string} last @param {number} count */
export const daysUpTo = (last, count) =>
  Array.from({ length: count }, (_, index) =>
    new Date(Date.parse(last) - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );

/**
 * The choice of a period, and what `make` shows for it.
 * @param {AbortSignal} life @param {(days: number) => HTMLElement} make
 */
export function byPeriod(life, make) {
  const [picker, content] = [h("div"), h("div")];
  route.watch(life, ({ query }) => {
    const days = PERIODS.find((each) => `${each}` === query.get("days")) ?? PERIODS[0];
    const links = () =>
      tabs(
        t("Period", "时间范围"),
        PERIODS.toSorted((a, b) => a - b).map((each) => [
          hrefWith({ days: `${each}` }),
          each === 1 ? t("Today", "今天") : t(`${each} days`, `${each} 天`),
          each === days,
        ]),
      );
    reconcile(picker, [days], () => "picker", links);
    reconcile(content, [days], () => "content", make);
  });
  return [picker, content];
}
