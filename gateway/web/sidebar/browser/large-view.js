/** The bot's page over the whole window. */
/** @import { Resource } from "../../core/resource.js" */
/** @import { BrowserFocus, BrowserStatus } from "../../protocol.js" */
/** @import { Preview } from "../viewer/preview.js" */
/** @import { Send } from "../viewer/input-queue.js" */
import { botName } from "../../chat/names.js";
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { reconcile } from "../../core/patch.js";
import { call, link } from "../../core/rpc.js";
import { empty } from "../../ui/states.js";
import { BY_TOUCH, viewer } from "../viewer/viewer.js";
import { optionList, pageDialog } from "./prompts.js";
import { addressBar, tabButtons } from "./toolbar.js";
import { describeControl } from "./wording.js";

/** @type {(props: {botId: string, status: Resource<BrowserStatus>, preview: Preview}) => HTMLElement} */
export const largeView = component("browser-view", (self, life, { botId, status, preview }) => {
  const bot = botName(botId);
  const shownTab = () => status.now.data?.tabs.find((tab) => tab.tab_id === preview.shownTab);
  const currentTab = () => status.now.data?.tabs.find((tab) => tab.current);

  const view = viewer(life, {
    botId,
    preview,
    label: t(`${bot}'s browser`, `${bot} 的浏览器`),
    isPaused: () => !!status.now.data?.access.paused,
    isShown: () => !!shownTab(),
    deliver: async (events, tab_id) =>
      followFocus(await call("browser.input", { bot_id: botId, tab_id, events }), tab_id),
    none: empty(
      t("No page is open.", "没有打开的页面。"),
      t("While it is paused, you can enter an address above.", "暂停期间，可以在上方输入网址。"),
    ),
  });
  const { dialog, stage, canvas, keys, flip, problem, isMine, sendTo, toShown } = view;
  /** @type {Send} */
  const toTab = (...events) => sendTo(currentTab()?.tab_id)(...events);
  const { bar, address } = addressBar(toTab, () =>
    BY_TOUCH.matches ? address.blur() : keys.focus(),
  );
  const strip = h("div", { class: "strip row", role: "group", "aria-label": t("Tabs", "标签页") });
  const controls = h("fieldset", {}, strip, bar);
  const [asking, choosing] = [h("div", { class: "contents" }), h("div", { class: "contents" })];
  problem.before(controls);
  stage.append(asking, choosing);
  canvas.addEventListener("pointerdown", () => fill(choosing));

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
    if (wanted && wanted !== fitted) toShown({ type: "size", width, height });
    fitted = wanted;
  };

  const draw = () => {
    const { data } = status.now;
    if (!data) return;
    const [mine, tab] = [isMine(), shownTab()];
    if (mine) preview.pinned.set(null);
    else fill(choosing);
    controls.disabled = !mine;
    view.draw(describeControl(bot, data), data.tabs.length > 0);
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
