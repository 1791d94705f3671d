/** Several conversations at once: Ctrl or Shift with a click, Space, or "Select" in a row's menu. */
/** @import { Entry } from "../protocol.js" */
import { entriesById, roster } from "../core/team.js";
import { Value } from "../core/value.js";

/** Their ids, the last chosen last. */
export const selected = new Value(/** @type {string[]} */ ([]));

/** @returns {Entry[]} */
export const selectedEntries = () => selected.now.flatMap((id) => entriesById().get(id) ?? []);

/** @param {string} id */
export function toggle(id) {
  const others = selected.now.filter((each) => each !== id);
  selected.set(selected.now.includes(id) ? others : [...others, id]);
}

/** While any is selected, a plain click selects too, which is how a phone does it. @param {AbortSignal} life @param {HTMLElement} list */
export function allowSelecting(life, list) {
  roster.watch(life, () => {
    const left = selectedEntries().map((entry) => entry.channel_id);
    if (left.length < selected.now.length) selected.set(left);
  });
  /** From the last chosen, or else the open one. @param {string} id */
  const reach = (id) => {
    const open = list.querySelector("[aria-current]")?.parentElement?.dataset.channel;
    const ids = [...list.querySelectorAll("li")].map((row) => row.dataset.channel ?? "");
    const [from, to] = [ids.indexOf(selected.now.at(-1) ?? open ?? id), ids.indexOf(id)];
    const between = from < 0 ? [] : ids.slice(Math.min(from, to), Math.max(from, to) + 1);
    selected.set([...new Set([...selected.now, ...between].filter((each) => each !== id)), id]);
  };
  /** @param {EventTarget | null} target */
  const idOf = (target) =>
    /** @type {Element} */ (target)?.closest("a")?.parentElement?.dataset.channel;

  list.addEventListener("click", (event) => {
    const id = idOf(event.target);
    if (!id || !(event.shiftKey || event.ctrlKey || event.metaKey || selected.now.length)) return;
    event.preventDefault();
    (event.shiftKey ? reach : toggle)(id);
  });
  // After `allowKeys`, which has moved the focus by now.
  list.addEventListener("keydown", (event) => {
    const [id, next] = [idOf(event.target), idOf(document.activeElement)];
    if (id && event.key === " ") {
      event.preventDefault();
      toggle(id);
    } else if (id && next && next !== id && event.shiftKey) {
      if (!selected.now.includes(id)) toggle(id);
      reach(next);
    }
  });
}
