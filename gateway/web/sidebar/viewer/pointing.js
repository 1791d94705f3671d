/** Mouse, wheel and fingers on a canvas, as input for the page that it shows. */
/** @import { Preview } from "./preview.js" */
/** @import { Send } from "./input-queue.js" */
import { assign } from "../../core/dom.js";

const TAP_PIXELS = 8;
const HOLD_MS = 400;
const DOUBLE_MS = 400;
const LINE_PIXELS = 40;

/**
 * A finger taps to click, swipes to scroll, and rests before it moves to drag.
 * @param {HTMLCanvasElement} canvas @param {Preview} preview @param {Send} send
 */
export function forwardPointer(canvas, preview, send) {
  let [last, start, pressedAt, clicks] = [{ x: 0, y: 0 }, { x: 0, y: 0 }, 0, 1];
  /** @type {"left" | "right" | "finger" | "swipe" | null} */
  let held = null;

  /** @param {MouseEvent} event */
  const place = ({ clientX, clientY }) => {
    const box = canvas.getBoundingClientRect();
    const scale = (preview.picture.now?.width ?? box.width) / box.width;
    return { x: (clientX - box.left) * scale, y: (clientY - box.top) * scale };
  };
  /** @param {typeof start} point */
  const isNear = ({ x, y }) => Math.hypot(x - start.x, y - start.y) < TAP_PIXELS;
  /** @param {"down" | "up" | "move"} action @param {typeof start} point */
  const mouse = (action, point) => {
    const button = held === "left" || held === "right" ? held : null;
    send({ type: "mouse", action, ...point, button, clicks });
  };

  /** @param {PointerEvent} event */
  const onpointerdown = (event) => {
    if (!event.isPrimary || ![0, 2].includes(event.button)) return;
    canvas.setPointerCapture(event.pointerId);
    last = place(event);
    clicks = isNear(last) && event.timeStamp - pressedAt < DOUBLE_MS ? Math.min(clicks + 1, 3) : 1;
    [start, pressedAt] = [last, event.timeStamp];
    if (event.pointerType === "touch") held = "finger";
    else held = event.button ? "right" : "left";
    if (held !== "finger") mouse("down", start);
  };
  /** @param {PointerEvent} event */
  const onpointermove = (event) => {
    const point = place(event);
    if (!event.isPrimary || (held === "finger" && isNear(point))) return;
    if (held === "finger") {
      held = event.timeStamp - pressedAt > HOLD_MS ? "left" : "swipe";
      if (held === "left") mouse("down", start);
    }
    if (held === "swipe")
      send({ type: "wheel", ...start, dx: last.x - point.x, dy: last.y - point.y });
    else mouse("move", point);
    last = point;
  };
  /** @param {PointerEvent} event */
  const release = (event) => {
    if (!event.isPrimary) return;
    if (held === "finger" && event.type === "pointerup") {
      held = "left";
      mouse("move", start);
      mouse("down", start);
    }
    if (held === "left" || held === "right") mouse("up", last);
    held = null;
  };
  /** @param {WheelEvent} event */
  const onwheel = (event) => {
    if (event.ctrlKey) return;
    event.preventDefault();
    const unit = event.deltaMode ? LINE_PIXELS : 1;
    send({ type: "wheel", ...place(event), dx: event.deltaX * unit, dy: event.deltaY * unit });
  };
  // A press must not take the focus from the field that forwards the keys.
  const prevent = (/** @type {Event} */ event) => event.preventDefault();
  assign(canvas, { onpointerdown, onpointermove, onpointerup: release, onpointercancel: release });
  assign(canvas, { onwheel, onmousedown: prevent, oncontextmenu: prevent });
}
