/** What can be done with a message. The buttons are made when it is first pointed at or focused. */
/** @import { Message } from "../protocol.js" */
/** @import { Chat } from "./channel-screen.js" */
import { assign, fill, h, kept } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { onDemand } from "../core/rpc.js";
import { iconButton } from "../ui/controls.js";
import { copy } from "../ui/copy.js";
import { askWhy } from "./receipts.js";

const EXCERPT_CHARACTERS = 160;

/** @param {HTMLElement} row @param {Chat} chat @param {Message} message */
export function offerActions(row, chat, message) {
  const slot = h("div", { class: "said-actions" });
  row.append(kept(slot, message.text, chat.detail.now.channel.can_send));
  /** @param {Event} event */
  const offer = ({ currentTarget }) => {
    const place = /** @type {Element} */ (currentTarget).lastElementChild;
    if (place && !place.firstChild) fill(place, actions(chat, message));
  };
  const known = { "data-key": message.message_id, "data-revision": message.revision };
  assign(row, { ...known, onpointerover: offer, onfocusin: offer });
  return row;
}

/** @param {Chat} chat @param {Message} message */
function actions(chat, { message_id: messageId, author, text, via }) {
  const { channel_id: channelId, can_send: canSend } = chat.detail.now.channel;
  const link = new URL(href(["channel", channelId], { message: messageId }), location.href).href;
  const reply = () => {
    const quote = { author, excerpt: text.slice(0, EXCERPT_CHARACTERS), from_outside: !!via };
    chat.composing.change({ reply: { messageId, quote } });
    chat.write();
  };
  const why = () => askWhy(channelId, messageId);
  const purge = async () =>
    (await onDemand(() => import("./purge.js"))).openPurge(channelId, messageId);
  return [
    canSend && iconButton("reply", t("Reply", "回复"), reply),
    text && iconButton("copy", t("Copy text", "复制文字"), () => copy(text)),
    iconButton("link", t("Copy link", "复制链接"), () => copy(link)),
    author.kind !== "system" && iconButton("question", t("Who got this?", "谁收到了？"), why),
    iconButton("trash", t("Purge", "清除"), purge),
  ];
}
