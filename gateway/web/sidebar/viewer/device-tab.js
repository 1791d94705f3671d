/** What the tabs of a browser and of a computer both have. */
/** @import { Resource } from "../../core/resource.js" */
/** @import { Preview, Device } from "./preview.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { patch, reconcile } from "../../core/patch.js";
import { go } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { attempt, button, field } from "../../ui/controls.js";
import { note } from "../../ui/text.js";
import { asked, at } from "../location.js";

/**
 * The Access switch, with a menu beside it and, while it is on, a line about what was given.
 * @template {{access: {enabled?: boolean}}} Status
 * @param {AbortSignal} life @param {Device} device @param {string} bot_id
 * @param {Resource<Status>} status
 * @param {{label: string, hint: string, summary: (data: Status) => string,
 *   menu: (data: Status) => HTMLElement | null}} terms
 */
export function accessSwitch(life, device, bot_id, status, { label, hint, summary, menu }) {
  const onchange = async () => {
    await attempt(() => call(`${device}.set_access`, { bot_id, enabled: box.checked }));
    await status.reload();
    box.checked = !!status.now.data?.access.enabled;
  };
  const box = h("input", { type: "checkbox", role: "switch", onchange });
  const [given, options] = [note(""), h("div")];
  status.watch(life, ({ data }) => {
    if (!data) return;
    box.checked = !!data.access.enabled;
    given.hidden = !box.checked;
    given.textContent = summary(data);
    patch(options, menu(data));
  });
  return h("div", { class: "access" }, field(label, box, hint), options, given);
}

/** The large view's place. `follow` opens or closes it as the address says. @param {() => HTMLElement} build */
export function largeSlot(build) {
  const slot = h("div", { class: "contents" });
  /** @param {boolean} canOpen */
  const follow = (canOpen) => {
    const open = canOpen && asked("view") === "large";
    if (!open) slot.querySelector("dialog")?.close();
    reconcile(slot, open ? ["large"] : [], String, build);
  };
  return { slot, follow };
}

/** The two ways into the large view. @param {AbortSignal} life @param {string} bot_id @param {Preview} preview */
export function enlargers(life, bot_id, preview) {
  const enlarge = () => go(at({ view: "large" }));
  const takeOver = button(t("Take over", "接管"), () =>
    call(`${preview.device}.pause`, { bot_id }).then(enlarge),
  );
  const picture = button(preview.canvas(life), enlarge, {
    class: "picture",
    "aria-label": t("Enlarge the preview", "放大预览"),
  });
  return { takeOver, picture };
}
