import { h } from "../core/dom.js";

const tray = h("div", { class: "toasts", popover: "manual", role: "status" });
document.body.append(tray);

/** A short word that goes away by itself. @param {string} text @param {"plain" | "bad"} [tone] */
export function toast(text, tone = "plain") {
  const note = h("p", { class: tone }, text);
  // Showing it again puts it above any dialog that has opened since.
  tray.hidePopover();
  tray.showPopover();
  tray.append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 8000 : 3000);
}
