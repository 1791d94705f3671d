/** Where the Human writes. */
/** @import { ChannelDetail } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
import { relayedTag } from "../audiences/wording.js";
import { assign, component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { botOf } from "../core/team.js";
import { filePicker, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { dotted } from "../ui/text.js";
import { fitHeight, isComposing, offerFocus } from "../ui/typing.js";
import { BLANK, linksOf, strangersIn } from "./composition.js";
import { quoteText } from "./message-row.js";
import { listed, nameOf } from "./names.js";
import { Picker } from "./picker.js";
import { attach, uploadTray } from "./uploads.js";

const MAX_CHARACTERS = 100_000;

/** @type {(chat: Chat) => HTMLElement} */
export const composer = component("chat-composer", (self, life, chat) => {
  const { composing, detail } = chat;
  const box = h("textarea", { rows: 1, dir: "auto", enterkeyhint: "send" });
  const picker = new Picker(
    box,
    () => detail.now,
    (pick) => {
      const others = composing.written.now.picks.filter(({ label }) => label !== pick.label);
      composing.change({ text: box.value, picks: [...others, pick] });
    },
  );
  const replying = h("div", { class: "replying row small" });
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const reach = h("p", { class: "reach muted small clip", "aria-live": "polite" });
  const links = () =>
    linksOf(composing.written.now, detail.now.channel.kind === "group" ? detail.now.members : []);

  const submit = () => {
    const written = { ...composing.written.now, text: box.value.replace(/^\s*\n/, "").trimEnd() };
    const obstacle = obstacleTo(written.text, chat);
    Object.assign(problem, { textContent: obstacle, hidden: !obstacle });
    box.focus();
    if (obstacle || !(written.text || written.files.length)) return;
    chat.unsent.send(written, links());
    composing.written.set(BLANK);
    chat.jump();
  };
  const send = iconButton("send", t("Send", "发送"), submit, { class: "primary square" });

  /** @param {File[]} files */
  const take = (files) => {
    attach(composing, files);
    box.focus();
  };
  const chooser = filePicker(take, { multiple: true });

  box.addEventListener("input", () => composing.change({ text: box.value }));
  box.addEventListener("keydown", (event) => {
    if (isComposing(event)) return;
    if (picker.takes(event)) event.stopPropagation();
    else if (event.key === "Enter" && !event.shiftKey) submit();
    else if (event.key === "Escape" && composing.written.now.reply)
      composing.change({ reply: undefined });
    else return;
    event.preventDefault();
  });
  box.addEventListener("paste", (event) => {
    const pasted = event.clipboardData;
    // Office programs put a picture of the copied text beside it.
    const isText = pasted?.types.includes("text/html") && pasted.getData("text/plain");
    if (!pasted?.files.length || isText) return;
    event.preventDefault();
    attach(composing, pasted.files);
  });

  const clip = iconButton("attach", t("Attach files", "添加文件"), () => chooser.click());
  const line = h("div", { class: "line" }, clip, box, send);
  const frame = h(
    "div",
    { class: "frame" },
    picker.element,
    replying,
    uploadTray(life, composing),
    line,
  );
  fill(self, problem, frame, reach, chooser);

  const render = () => {
    const { text, files, reply } = composing.written.now;
    const { channel, members } = detail.now;
    const label = t(`Message ${channel.name}`, `发消息给 ${channel.name}`);
    assign(box, { "aria-label": label, placeholder: label });
    if (box.value !== text) box.value = text;
    fitHeight(box);
    send.disabled = !text.trim() && !files.length;
    const strangers = channel.kind === "group" ? strangersIn(composing.written.now, members) : [];
    const unknown = listed(strangers);
    const reached = dotted(
      reachOf(links(), reply?.quote.author.id, detail.now),
      unknown && t(`No bot here is called ${unknown}`, `这里没有叫 ${unknown} 的 Bot`),
    );
    if (reach.textContent !== reached) reach.textContent = reached;
    replying.hidden = !reply;
    if (!reply) return;
    const name = nameOf(reply.quote.author, members);
    const cancel = () => {
      composing.change({ reply: undefined });
      box.focus();
    };
    const key = `${reply.messageId} ${name}`;
    if (replying.dataset.shows === key) return;
    replying.dataset.shows = key;
    fill(
      replying,
      icon("reply"),
      h("strong", { class: "clip" }, t(`Replying to ${name}`, `回复 ${name}`)),
      reply.quote.from_outside && relayedTag(),
      h("span", { class: "muted clip grow" }, quoteText(reply.quote)),
      iconButton("close", t("Cancel reply", "取消回复"), cancel),
    );
  };
  for (const source of [composing.written, detail]) source.watch(life, render);
  for (const source of [composing.written, composing.uploads]) {
    source.watch(life, () => Object.assign(problem, { hidden: true }));
  }
  offerFocus(box);
});

/** @param {string} text @param {Chat} chat */
function obstacleTo(text, { composing }) {
  if (composing.uploads.now.length) {
    return t(
      "A file has not been uploaded yet. Wait for it, or remove it.",
      "还有文件没有上传完。请稍候，或移除它。",
    );
  }
  if (text.length > MAX_CHARACTERS && [...text].length > MAX_CHARACTERS) {
    return t(
      "That is over 100,000 characters. Shorten it, or attach it as a file.",
      "内容超过了 100,000 个字符。请删减，或作为文件发送。",
    );
  }
  return "";
}

/**
 * Whom a message to a group would address.
 * @param {import("./unsent.js").Links} links
 * @param {string | undefined} repliedTo
 * @param {ChannelDetail} detail
 */
function reachOf({ mention_all_bots: all, mention_bot_ids: ids }, repliedTo, { channel, members }) {
  const names = members
    .filter(({ kind, id }) => kind === "bot" && (all || id === repliedTo || ids?.includes(id)))
    .map(({ id, name }) => (botOf(id)?.paused ? t(`${name} (paused)`, `${name}（已暂停）`) : name));
  if (channel.kind !== "group" || !names.length) return "";
  return t(`Notifies ${listed(names)}`, `将通知 ${listed(names)}`);
}
