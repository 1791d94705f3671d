/** The bot's page over the whole window. It takes input only while the host says it is paused. */
/** @import { Resource } from "../../core/resource.js" */
/** @import { BrowserFocus, BrowserStatus } from "../../protocol.js" */
/** @import { Preview } from "./preview.js" */
/** @import { Send } from "./input-queue.js" */
import { botName } from "../../cards/headline.js";
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { reconcile } from "../../core/patch.js";
import { go } from "../../core/route.js";
import { call, link, Refusal } from "../../core/rpc.js";
import { button, iconButton } from "../../ui/controls.js";
import { explain } from "../../ui/errors.js";
import { empty } from "../../ui/states.js";
import { at } from "../location.js";
import { InputQueue } from "./input-queue.js";
import { forwardPointer } from "./pointing.js";
import { optionList, pageDialog } from "./prompts.js";
import { addressBar, tabButtons } from "./toolbar.js";
import { keyField } from "./typing.js";
import { describeControl } from "./wording.js";

const BY_TOUCH = matchMedia("(pointer: coarse)");

/** @type {(props: {botId: string, status: Resource<BrowserStatus>, preview: Preview}) => HTMLElement} */
export const largeView = component("browser-view", (self, life, { botId, status, preview }) => {
  const bot = botName(botId);
  const isMine = () => !!status.now.data?.access.paused;
  const shownTab = () => status.now.data?.tabs.find((tab) => tab.tab_id === preview.shownTab);
  const currentTab = () => status.now.data?.tabs.find((tab) => tab.current);

  const problem = h("p", { class: "problem", role: "alert" });
  const queue = new InputQueue(botId, followFocus, (error) => {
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
  /** Keys and clicks go to the tab that the Human sees, and to no other. @type {Send} */
  const toPage = (...events) => shownTab() && sendTo(preview.shownTab)(...events);
  /** @type {Send} */
  const toTab = (...events) => sendTo(currentTab()?.tab_id)(...events);

  const collapse = () => go(at());
  const flip = button("", async () => {
    const resumes = isMine();
    await queue.sending;
    await call(resumes ? "browser.resume" : "browser.pause", { bot_id: botId });
    if (resumes) collapse();
  });
  flip.className = "primary";
  const keys = keyField(toPage, () => flip.focus());
  const { bar, address } = addressBar(toTab, () =>
    BY_TOUCH.matches ? address.blur() : keys.focus(),
  );
  const strip = h("div", { class: "strip row", role: "group", "aria-label": t("Tabs", "标签页") });
  const controls = h("fieldset", {}, strip, bar);
  const canvas = preview.canvas(life);
  forwardPointer(canvas, preview, toPage);
  canvas.addEventListener("pointerdown", (event) => {
    fill(choosing);
    if (event.pointerType !== "touch") keys.focus();
  });
  const none = empty(
    t("No page is open.", "没有打开的页面。"),
    t("While it is paused, you can enter an address above.", "暂停期间，可以在上方输入网址。"),
  );
  const [asking, choosing] = [h("div", { class: "contents" }), h("div", { class: "contents" })];
  const stage = h("div", { class: "stage" }, canvas, none, asking, choosing);
  const state = h("p", { class: "grow small", role: "status" });
  const close = iconButton("close", t("Close", "关闭"), collapse);
  const wayOut = h(
    "span",
    { class: "way-out muted small" },
    t("Esc leaves the page", "按 Esc 离开页面"),
  );
  wayOut.id = "browser-way-out";
  keys.setAttribute("aria-describedby", wayOut.id);
  const foot = h("div", { class: "row" }, keys, wayOut);
  const dialog = h(
    "dialog",
    {
      "aria-label": t(`${bot}'s browser`, `${bot} 的浏览器`),
      oncancel: collapse,
      onkeydown: (/** @type {Event} */ event) => event.stopPropagation(),
    },
    h("div", { class: "row" }, state, flip, close),
    controls,
    problem,
    stage,
    foot,
  );

  /** @param {BrowserFocus} focus @param {number | null} tabId */
  function followFocus({ field, options, blocked }, tabId) {
    if (blocked) problem.textContent = blocked;
    if (options?.length) {
      fill(
        choosing,
        optionList(options, sendTo(tabId), () => dismiss(() => fill(choosing))),
      );
      choosing.querySelector("select")?.focus();
    } else if (field && BY_TOUCH.matches) {
      // A phone's keyboard learns what is typed into any other kind of field.
      keys.type = field === "password" ? "password" : "text";
      if (field === "none") keys.blur();
      else keys.focus();
    }
  }

  /** @param {() => void} remove */
  function dismiss(remove) {
    const hadFocus = stage.contains(document.activeElement);
    remove();
    if (hadFocus && !stage.contains(document.activeElement))
      (BY_TOUCH.matches ? flip : keys).focus();
  }

  /** The site lays itself out for this window, which makes it legible on a phone. */
  let fitted = "";
  const fit = () => {
    const [width, height] = [stage.clientWidth, stage.clientHeight].map((pixels) =>
      Math.max(200, Math.min(pixels, 2000)),
    );
    const wanted =
      dialog.open && isMine() && shownTab() ? `${preview.shownTab} ${width} ${height}` : "";
    if (wanted && wanted !== fitted) toPage({ type: "size", width, height });
    fitted = wanted;
  };

  const draw = () => {
    const { data } = status.now;
    if (!data) return;
    const [mine, tab] = [isMine(), shownTab()];
    if (mine) preview.pinned.set(null);
    else fill(choosing);
    flip.textContent = mine ? t("Resume", "恢复") : t("Take over", "接管");
    controls.disabled = foot.hidden = !mine;
    canvas.hidden = !data.tabs.length;
    none.hidden = !canvas.hidden;
    dialog.classList.toggle("mine", mine);
    state.textContent =
      link.now === "online"
        ? describeControl(bot, data) || t(`You are watching ${bot}.`, `你正在观看 ${bot} 的操作。`)
        : t("The host cannot be reached. Reconnecting…", "暂时连不上主机，正在重连…");
    const url = tab?.url ?? data.sign_in ?? "";
    if (document.activeElement !== address || !address.value) address.value = url;
    reconcile(
      strip,
      data.tabs,
      (each) => each.tab_id,
      (each) => tabButtons(each, sendTo(each.tab_id)),
    );
    // A page that shows a dialog draws nothing, so it may have no picture.
    const blocked = mine ? data.tabs.filter((each) => each.current && each.dialog) : [];
    const known = asking.firstChild;
    dismiss(() =>
      reconcile(
        asking,
        blocked,
        (each) => each.tab_id,
        (each) => pageDialog(each, sendTo(each.tab_id)),
      ),
    );
    /** @type {HTMLElement | null} */
    const answer = asking.querySelector("input, button");
    if (asking.firstChild !== known) answer?.focus();
    fit();
  };

  fill(self, dialog);
  dialog.showModal();
  status.watch(life, draw);
  link.watch(life, () => {
    fitted = "";
    draw();
  });
  let drawn = preview.shownTab;
  preview.picture.watch(life, () => {
    if (drawn === preview.shownTab) return;
    drawn = preview.shownTab;
    fill(choosing);
    draw();
  });
  const resized = new ResizeObserver(fit);
  resized.observe(stage);
  life.addEventListener("abort", () => resized.disconnect());
  if (isMine() && !BY_TOUCH.matches && !asking.firstChild) (currentTab() ? keys : address).focus();
});
