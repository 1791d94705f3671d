import { h } from "../core/dom.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { shown } from "../ui/states.js";
import { restored } from "./backup/checklist.js";
import { restore } from "./backup/restoring.js";
import { backUp } from "./backup/saving.js";
import { arrived, departed, moveOut, released } from "./backup/transfer.js";

/** @param {AbortSignal} life */
export function backupTab(life) {
  const load = async () => {
    const move = await call("transfer.status", {});
    const runs = move.state === "here" || move.state === "arrived";
    return { move, checklist: runs ? await call("backup.checklist", {}) : null };
  };
  const standing = new Resource(life, load, ["bots", "models", "providers"]);
  // Made once, so that a change of the checklist loses nothing that was typed or is under way.
  const forms = h("div", { class: "contents" }, backUp(), restore(life), moveOut());
  return shown(life, standing, ({ move, checklist }) => {
    if (!checklist) return move.state === "released" ? released(move) : departed(move);
    const cold = restored(checklist, () => standing.reload());
    return [cold, move.state === "arrived" && arrived(move), forms];
  });
}
