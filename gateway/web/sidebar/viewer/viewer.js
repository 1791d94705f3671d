/** A page or a desktop over the whole window. It takes input only while the host says it is paused. */
/** @import { Preview } from "./preview.js" */
/** @import { Deliver, Send } from "./input-queue.js" */
import { botName } from "../../chat/names.js";
import { fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { go } from "../../core/route.js";
import { call, link, Refusal } from "../../core/rpc.js";
import { button, iconButton } from "../../ui/controls.js";
import { explain } from "../../ui/errors.js";
import { at } from "../location.js";
import { InputQueue } from "./input-queue.js";
import { forwardPointer } from "./pointing.js";
import { keyField } from "./typing.js";

export const BY_TOUCH = matchMedia("(pointer: coarse)");

/**
 * @param {AbortSignal} life
 * @param {{botId: string, preview: Preview, label: string, none: HTMLElement, deliver: Deliver,
 *   isPaused: () => boolean, isShown: () => boolean}} terms
 */
export function viewer(life, { botId, preview, label, none, deliver, isPaused: isMine, isShown }) {
  const [bot, { device }] = [botName(botId), preview];
  const problem = h("p", { class: "problem", role: "alert" });
  const queue = new InputQueue(deliver, (error) => {
    // A pop-up may close under the pointer, and a lost connection is told below.
    const passing = error instanceof Refusal && ["no-tab", "offline"].includes(error.code);
    if (!passing) problem.textContent = explain(error);
  });
  /** @param {number | null | undefined} tabId @returns {Send} */
  const sendTo =
    (tabId) =>
    (...events) => {
      for (const event of isMine() ? events : []) {
        const idle = event.type === "size" || (event.type === "mouse" && event.action !== "down");
        if (!idle) fill(problem);
        queue.send(tabId ?? null, event);
      }
    };
  /** Keys and clicks go to what the Human sees, and nowhere else. @type {Send} */
  const toShown = (...events) => isShown() && sendTo(preview.shownTab)(...events);

  const collapse = () => go(at());
  const flip = button("", async () => {
    const resumes = isMine();
    await queue.sending;
    await call(resumes ? `${device}.resume` : `${device}.pause`, { bot_id: botId });
    if (resumes) collapse();
  });
  flip.className = "primary";
  const keys = keyField(toShown, () => flip.focus(), device === "browser");
  const canvas = preview.canvas(life);
  forwardPointer(canvas, preview, toShown);
  canvas.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") keys.focus();
  });
  const stage = h("div", { class: "stage" }, canvas, none);
  const state = h("p", { class: "grow small", role: "status" });
  const wayOut = h(
    "span",
    { class: "way-out muted small", id: "viewer-way-out" },
    device === "browser"
      ? t("Esc leaves the page", "按 Esc 离开页面")
      : t("Esc leaves the desktop", "按 Esc 离开桌面"),
  );
  keys.setAttribute("aria-describedby", wayOut.id);
  const foot = h("div", { class: "row" }, keys, wayOut);
  const dialog = h(
    "dialog",
    {
      "aria-label": label,
      oncancel: collapse,
      onkeydown: (/** @type {Event} */ event) => event.stopPropagation(),
    },
    h("div", { class: "row" }, state, flip, iconButton("close", t("Close", "关闭"), collapse)),
    problem,
    stage,
    foot,
  );

  /** @param {string} control Who has it. @param {boolean} hasPicture */
  const draw = (control, hasPicture) => {
    flip.textContent = isMine() ? t("Resume", "恢复") : t("Take over", "接管");
    foot.hidden = !isMine();
    canvas.hidden = !hasPicture;
    none.hidden = hasPicture;
    dialog.classList.toggle("mine", isMine());
    state.textContent =
      link.now === "online"
        ? control || t(`You are watching ${bot}.`, `你正在观看 ${bot} 的操作。`)
        : t("The host cannot be reached. Reconnecting…", "暂时连不上主机，正在重连…");
  };
  return { dialog, stage, canvas, keys, flip, problem, isMine, sendTo, toShown, draw };
}

/** What Resume will do. @param {string} bot @param {boolean} awaited @param {string} what */
export function describePause(bot, awaited, what) {
  return awaited
    ? t(
        `Paused. ${bot} is waiting, and goes on when you resume.`,
        `已暂停。${bot} 正在等待，恢复后会继续。`,
      )
    : t(
        `Paused. ${bot} cannot use ${what} until you resume.`,
        `已暂停。恢复之前，${bot} 不能使用${what}。`,
      );
}
