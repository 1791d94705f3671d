/** A bot's computer: whether it may use one and which, what it shows, and what was done there. */
/** @import { ComputerStatus } from "../../protocol.js" */
/** @import { Subject } from "../channel-sidebar.js" */
import { botName } from "../../chat/names.js";
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { button, field } from "../../ui/controls.js";
import { confirm, menuFor, openForm } from "../../ui/overlays.js";
import { shown } from "../../ui/states.js";
import { whileHere } from "../location.js";
import { machinesOf } from "../machines.js";
import { accessSwitch, enlargers, largeSlot } from "../viewer/device-tab.js";
import { Preview } from "../viewer/preview.js";
import { trail } from "../viewer/trail.js";
import { largeView } from "./large-view.js";
import { describeAction, describeControl, FAILURES, nameOf, notRunning } from "./wording.js";

/** @type {(subject: Subject) => HTMLElement} */
export const computerTab = component("computer-tab", (self, life, { botId }) => {
  const status = new Resource(life, () => call("computer.status", { bot_id: botId }), ["computer"]);
  const preview = new Preview(life, "computer", botId);
  const desktop = desktopPart(life, botId, status, preview);
  const done = trail(life, "computer", botId, describeAction, FAILURES);
  const whole = h("div", { class: "stack" }, accessPart(life, botId, status), desktop, done);
  const large = largeSlot(() => largeView({ botId, status, preview }));

  const arrange = () => {
    desktop.hidden = !status.now.data?.access.enabled;
    large.follow(!desktop.hidden);
    return whole;
  };
  fill(self, shown(life, status, arrange), large.slot);
  whileHere(life, arrange);
});

/** @param {AbortSignal} life @param {string} bot_id @param {Resource<ComputerStatus>} status */
function accessPart(life, bot_id, status) {
  const erase = () =>
    confirm(
      t("Delete the desktop's files?", "删除桌面的文件？"),
      t(
        "The desktop ends, and the home folder of its sandbox is deleted for good.",
        "桌面会关闭，其沙箱的主文件夹会被永久删除。",
      ),
      t("Delete", "删除"),
      () => call("computer.stop", { bot_id, erase: true }),
    );
  /** @param {ComputerStatus} data */
  const menu = ({ access: { enabled, target = "sandbox" }, running }) =>
    menuFor(t("the computer", "电脑"), [
      enabled && {
        label: t("Choose the desktop…", "选择桌面…"),
        action: () => openTargets(bot_id, target),
      },
      running && {
        label: t("Stop the desktop", "关闭桌面"),
        action: () => call("computer.stop", { bot_id }),
      },
      target === "sandbox" && {
        label: t("Delete its files…", "删除其文件…"),
        action: erase,
        danger: true,
      },
    ]);
  return accessSwitch(life, "computer", bot_id, status, {
    label: t("Computer Access", "电脑权限"),
    hint: t(
      "The bot can operate programs on a desktop. Each Session asks you first.",
      "Bot 可以在桌面上操作程序。每个会话都会先征求你的同意。",
    ),
    summary: ({ access }) => nameOf(access.target ?? "sandbox"),
    menu,
  });
}

/** @param {string} bot_id @param {string} current */
async function openTargets(bot_id, current) {
  const usable = (await machinesOf(bot_id)).filter((each) => !each.kubernetes);
  const targets = ["sandbox", ...usable.map((each) => `machine:${each.name}`), "screen"];
  const warning = h(
    "p",
    { class: "caution prose" },
    t(
      "There the bot has no sandbox. It can see and do all that you can, and answer its own requests.",
      "在那里 Bot 没有沙箱。你能看到和做到的，它都能，包括批准它自己的请求。",
    ),
  );
  const warn = () => warning.toggleAttribute("hidden", choice.value !== "screen");
  const options = targets.map((value) => h("option", { value }, nameOf(value)));
  const choice = h("select", { onchange: warn }, ...options);
  choice.value = current;
  warn();
  const hint = t(
    "A change ends the programs that the bot started, and each Session asks again.",
    "更改后，Bot 启动的程序会关闭，每个会话都会重新征求同意。",
  );
  openForm(
    {
      title: t("Choose the desktop", "选择桌面"),
      submit: t("Save", "保存"),
      action: () => call("computer.set_access", { bot_id, enabled: true, target: choice.value }),
    },
    field(t("Desktop", "桌面"), choice, hint),
    warning,
  );
}

/** @param {AbortSignal} life @param {string} bot_id @param {Resource<ComputerStatus>} status @param {Preview} preview */
function desktopPart(life, bot_id, status, preview) {
  const { takeOver, picture } = enlargers(life, bot_id, preview);
  const pause = button("", () =>
    call(status.now.data?.access.paused ? "computer.resume" : "computer.pause", { bot_id }),
  );
  const state = h("p", { class: "caution prose", role: "status" });
  const none = notRunning();
  status.watch(life, ({ data }) => {
    if (!data) return;
    if (!data.running) preview.clear();
    picture.hidden = takeOver.hidden = !data.running;
    none.hidden = data.running;
    pause.textContent = data.access.paused ? t("Resume", "恢复") : t("Pause", "暂停");
    pause.className = data.access.paused ? "primary" : "";
    state.textContent = describeControl(botName(bot_id), data);
  });
  const actions = h("div", { class: "row wrap" }, pause, takeOver);
  return h("div", { class: "stack" }, state, actions, picture, none);
}
