/** Choosing what a bot may see and use for the people of one conversation. */
/** @import { Child } from "../core/dom.js" */
/** @import { Access } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { field } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { ACCESS } from "./wording.js";

const LEVELS = /** @type {Access[]} */ (Object.keys(ACCESS));

const LOWERED = t(
  "That conversation starts afresh, without its notes. Its Assignments are stopped and its reminders paused. You can still read its old Session and notes.",
  "那个对话将重新开始，不带原有笔记。它的任务会被停止，提醒会被暂停。你仍可查看它原来的会话和笔记。",
);
const LEFT_HOME = t(
  "That conversation gets a Session of its own. What was said there stays in yours until you reset the bot.",
  "那个对话将拥有独立的会话。此前说过的内容会留在你的会话里，直到你重置 Bot。",
);
const SHARED = t(
  "Anyone who can write there can then read your chats through the bot, and use all that it can.",
  "此后任何能在那里发言的人，都能通过 Bot 读到你的聊天，并使用它能使用的一切。",
);

/** @param {Access} now @param {Access} chosen */
function consequence(now, chosen) {
  if (chosen === now) return "";
  if (chosen === "home") return SHARED;
  if (now === "home") return LEFT_HOME;
  return chosen === "guest" ? LOWERED : "";
}

/** @param {Access} [now] */
export function accessChoice(now = "guest") {
  const read = () => LEVELS[radios.findIndex((radio) => radio.checked)];
  const caution = h("p", { class: "caution", role: "status", hidden: true });
  const onchange = () => {
    caution.textContent = consequence(now, read());
    caution.hidden = !caution.textContent;
  };
  /** @type {HTMLInputElement[]} */
  const radios = LEVELS.map((level) =>
    h("input", { type: "radio", name: "access", checked: level === now, onchange }),
  );
  const element = h(
    "fieldset",
    { class: "stack" },
    h("legend", {}, t("Access", "权限")),
    LEVELS.map((level, index) => field(ACCESS[level].name, radios[index], ACCESS[level].meaning)),
    caution,
  );
  return { element, read };
}

/** @param {string} name @param {Access} now @param {(access: Access) => unknown} set @param {Child} [about] */
export function openAccess(name, now, set, about) {
  const access = accessChoice(now);
  const action = () => access.read() !== now && set(access.read());
  openForm({ title: name, submit: t("Save", "保存"), action }, about, access.element);
}

/** @param {string} asker @param {(access: Access) => unknown} grant */
export function openRequest(asker, grant) {
  const access = accessChoice();
  const action = () => grant(access.read());
  const advice = t(
    "Is this your own chat? Then choose Home. Anyone can take a name, so check the id.",
    "这是你自己的对话吗？是的话请选“自己人”。名字可以冒用，请核对 ID。",
  );
  openForm(
    { title: t("Grant this conversation", "授权这个对话"), submit: t("Grant", "授权"), action },
    h("p", { class: "prose" }, asker),
    h("p", { class: "muted" }, advice),
    access.element,
  );
}
