/** @import { Snapshot, State } from "../protocol.js" */
/** @import { Tag } from "../ui/text.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { botOf } from "../core/team.js";
import { dotted, note, tag } from "../ui/text.js";

/** @typedef {Omit<Snapshot, "children"> & {path: string, depth: number}} Line */

/** @type {Record<State, Tag>} */
const STATES = {
  idle: [t("Waiting", "等待中")],
  busy: [t("Busy", "忙碌"), "accent"],
  "backing-off": [t("Restarting", "即将重启"), "warn"],
  parked: [t("Stopped after crashes", "多次崩溃后已停止"), "bad"],
  stopped: [t("Stopped", "已停止")],
};

/** Returns the function that draws a snapshot, always into the same element. */
export function actorTree() {
  const list = h("ul", { class: "actor-tree", "aria-label": t("Actors", "Actor 列表") });
  /** @param {Snapshot} root */
  return (root) => {
    reconcile(list, lines(root, "", 0), (line) => line.path, lineItem);
    return list;
  };
}

/** @param {Snapshot} actor @param {string} above @param {number} depth @returns {Line[]} */
function lines({ children, ...actor }, above, depth) {
  const path = `${above}/${actor.name}`;
  const name = actor.name
    .replace(/[\w-]+/g, (word) => botOf(word)?.name ?? word)
    .replace(/ [a-z]+_[0-9a-f]{12}\b/g, "");
  const below = children.flatMap((child) => lines(child, path, depth + 1));
  return [{ ...actor, name, path, depth }, ...below];
}

/** @param {Line} line */
function lineItem({ name, state, mailbox_depth: queued, restarts, last_error, depth }) {
  const notes = [
    queued > 0 && t(`${queued} queued`, `${queued} 项排队`),
    restarts > 0 && t(`Restarts: ${restarts}`, `已重启 ${restarts} 次`),
  ];
  const item = h(
    "li",
    { "aria-level": depth + 1 },
    h(
      "div",
      { class: "row" },
      h("span", { class: "grow clip" }, name),
      h("span", { class: "muted small" }, dotted(...notes)),
      tag(...STATES[state]),
    ),
    last_error && note(last_error),
  );
  item.style.setProperty("--depth", `${depth}`);
  return item;
}
