/** Dialogs and menus. The browser traps the focus, closes them on Escape and gives the focus back. */
/** @import { Child } from "../core/dom.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { button, form, iconButton } from "./controls.js";

/**
 * @param {string} title
 * @param {(close: () => void) => Child} content
 * @param {{wide?: boolean}} [options]
 */
export function openDialog(title, content, { wide = false } = {}) {
  /** @type {() => void} */
  const close = () => dialog.close();
  const dialog = h(
    "dialog",
    { class: wide ? "wide" : null, "aria-label": title, onclose: () => dialog.remove() },
    h("h2", { class: "prose" }, title),
    content(close),
    iconButton("close", t("Close", "关闭"), close, { class: "quiet square corner" }),
  );
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", close, { once: true });
  return dialog;
}

/**
 * A dialog with a form, which closes once `action` has worked.
 * @param {{title: string, submit: string, action: (wanted: AbortSignal) => unknown, danger?: boolean}} how
 * @param {Child[]} children
 */
export function openForm({ title, action, ...how }, ...children) {
  return openDialog(title, (close) => {
    /** @param {AbortSignal} wanted */
    const andClose = async (wanted) => {
      await action(wanted);
      close();
    };
    const beside = button(t("Cancel", "取消"), close);
    return form({ ...how, action: andClose, beside }, ...children);
  });
}

/** @typedef {{label: string, action: () => unknown, danger?: boolean}} Choice */

/**
 * @param {Event} event The click that asks for it. The menu opens at its button, or at the pointer.
 * @param {(Choice | false | null | undefined)[]} choices
 * @param {HTMLElement} opener An event forgets its button once it has been handled.
 */
export function openMenu(
  event,
  choices,
  opener = /** @type {HTMLElement} */ (event.currentTarget),
) {
  event.preventDefault();
  const items = choices
    .filter((choice) => !!choice)
    .map(({ label, action, danger }) => {
      const choose = () => {
        menu.hidePopover();
        return action();
      };
      return button(label, choose, { role: "menuitem", class: danger ? "quiet bad" : "quiet" });
    });
  /** @param {KeyboardEvent} pressed */
  const onkeydown = (pressed) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[pressed.key];
    if (pressed.key === "Tab") menu.hidePopover();
    if (!step) return;
    pressed.preventDefault();
    const at = items.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
    items.at((at + step) % items.length)?.focus();
  };
  /** @param {ToggleEvent} toggled */
  const ontoggle = (toggled) => toggled.newState === "closed" && menu.remove();
  const menu = h(
    "div",
    { class: "menu", role: "menu", popover: "auto", onkeydown, ontoggle },
    items,
  );
  (opener.closest("dialog") ?? document.body).append(menu);
  menu.showPopover();
  const box = opener.getBoundingClientRect();
  const atPointer = event instanceof MouseEvent && event.type === "contextmenu";
  const [x, y] = atPointer ? [event.clientX, event.clientY] : [box.left, box.bottom + 4];
  menu.style.left = `${Math.max(8, Math.min(x, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(8, Math.min(y, innerHeight - menu.offsetHeight - 8))}px`;
  items[0]?.focus();
}

/** @param {string} label @param {(event: Event) => unknown} open */
export const menuButton = (label, open) =>
  iconButton("more", label, open, { "aria-haspopup": "menu" });

/** @param {string} name @param {(Choice | false | null | undefined)[]} choices */
export const menuFor = (name, choices) =>
  menuButton(t(`Options for ${name}`, `${name} 的选项`), (event) => openMenu(event, choices));

/** Asks before something that is hard to undo. @param {string} title @param {string} effect @param {string} submit @param {() => unknown} action */
export function confirm(title, effect, submit, action) {
  openForm({ title, submit, action, danger: true }, h("p", { class: "prose" }, effect));
}
