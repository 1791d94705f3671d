/** However long the list is, it is one stop for Tab. Arrows walk it, and with Alt they reorder. */
import { attempt } from "../ui/controls.js";
import { moveSection, nudge } from "./moves.js";

/**
 * Returns the function to call after the lines have changed, which keeps one of them in reach.
 * @param {HTMLElement} list
 */
export function allowKeys(list) {
  /** @type {Element | null} */
  let stop = null;

  /** @param {Element | null} line */
  const stopAt = (line) => {
    if (line === stop) return;
    for (const control of stop?.children ?? []) control.setAttribute("tabindex", "-1");
    for (const control of line?.children ?? []) control.setAttribute("tabindex", "0");
    stop = line;
  };

  list.addEventListener("focusin", (event) => stopAt(lineOf(event) ?? stop));
  list.addEventListener("keydown", (event) => {
    const line = lineOf(event);
    const step = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!line || !step) return;
    const { channel, section } = line.dataset;
    if (!event.altKey) {
      const lines = [...list.querySelectorAll(".line")];
      const next = lines[Math.max(0, Math.min(lines.indexOf(line) + step, lines.length - 1))];
      /** @type {HTMLElement} */ (next.firstElementChild).focus();
    } else if (!Number.isFinite(step)) return;
    else if (channel) attempt(() => nudge(channel, step));
    else if (section) attempt(() => moveSection(section, (from) => from + step));
    event.preventDefault();
  });

  return () => {
    if (stop && list.contains(stop) && list.contains(document.activeElement)) return;
    const current = list.querySelector("[aria-current]")?.parentElement;
    stopAt(current ?? list.querySelector(".line"));
  };
}

/** @param {Event} event @returns {HTMLElement | null} */
const lineOf = ({ target }) => /** @type {Element} */ (target).closest(".line");
