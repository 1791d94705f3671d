/** Dragging a conversation to a place or a group, and a section among the others. */
import { Value } from "../core/value.js";
import { attempt } from "../ui/controls.js";
import { moveSection, moveTo } from "./moves.js";

/**
 * Returns whether a drag is going on, during which the rows should keep still.
 * @param {HTMLElement} list
 */
export function allowDragging(list) {
  const dragging = new Value(false);
  /** @type {DOMStringMap} */
  let held = {};
  /** @type {HTMLElement | undefined} */
  let marked;

  /** @param {ReturnType<typeof landing>} [spot] */
  const mark = (spot) => {
    marked?.removeAttribute("data-drop");
    marked = spot?.element;
    if (spot) spot.element.dataset.drop = spot.side;
  };
  const end = () => {
    held = {};
    mark();
    dragging.set(false);
  };

  list.addEventListener("dragstart", (event) => {
    held = within(event, ".line")?.dataset ?? {};
    // Some browsers start no drag that carries nothing.
    event.dataTransfer?.setData("application/x-roster", "line");
    dragging.set(true);
  });
  /** @param {DragEvent} event */
  const hover = (event) => {
    const spot = landing(event, held);
    mark(spot);
    if (spot) event.preventDefault();
  };
  list.addEventListener("dragenter", hover);
  list.addEventListener("dragover", hover);
  list.addEventListener("dragleave", (event) => {
    if (!list.contains(/** @type {Node | null} */ (event.relatedTarget))) mark();
  });
  list.addEventListener("drop", (event) => {
    const spot = landing(event, held);
    event.preventDefault();
    end();
    if (spot) attempt(spot.drop);
  });
  list.addEventListener("dragend", end);
  return dragging;
}

/** @param {DragEvent} event @param {DOMStringMap} held */
function landing(event, { channel, section }) {
  const block = within(event, "[data-group]");
  const key = block?.dataset.group;
  if (!block || !key) return;
  if (section && block.dataset.kind === "section" && key !== section) {
    const after = isLow(event, block);
    /** @param {number} _ @param {string[]} ids */
    const target = (_, ids) => ids.filter((id) => id !== section).indexOf(key) + Number(after);
    return { element: block, side: sideOf(after), drop: () => moveSection(section, target) };
  }
  const row = within(event, "[data-channel]");
  const id = row?.dataset.channel;
  if (!channel || id === channel) return;
  if (!row || !id || key === "hidden") {
    return { element: block, side: "into", drop: () => moveTo(channel, key) };
  }
  const after = isLow(event, row);
  return { element: row, side: sideOf(after), drop: () => moveTo(channel, key, { id, after }) };
}

/** @param {boolean} after */
const sideOf = (after) => (after ? "after" : "before");

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
const within = ({ target }, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @param {DragEvent} event @param {Element} element */
function isLow(event, element) {
  const { top, height } = element.getBoundingClientRect();
  return event.clientY > top + height / 2;
}
