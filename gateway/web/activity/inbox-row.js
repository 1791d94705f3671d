/** One item of the Human Inbox: who, when and where, and what can be done about it. */
/** @import { Category, HumanItem } from "../protocol.js" */
/** @import { Tag } from "../ui/text.js" */

import { viaMark } from "../audiences/wording.js";
import { answerBox, choice, choices } from "../cards/actions.js";
import { headline } from "../cards/headline.js";
import { needCard } from "../cards/need-card.js";
import { channelName, entryOf, named } from "../chat/names.js";
import { inOneLine } from "../chat/notice-wording.js";
import { randomId } from "../chat/unsent.js";
import { h, kept } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { avatar } from "../ui/avatar.js";
import { button, form } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { icon } from "../ui/icon.js";
import { rowOf } from "../ui/live-list.js";
import { markdown } from "../ui/markdown.js";
import { tag } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { foldedNeighbours } from "./neighbours.js";

/** @type {Record<string, Tag>} */
const OUTCOMES = {
  abandon: [t("Abandoned", "已放弃")],
  accept: [t("Accepted", "已同意"), "good"],
  allow: [t("Allowed once", "已允许一次"), "good"],
  "allow-broad": [t("Always allowed, of this kind", "已始终允许这一类"), "good"],
  "allow-exact": [t("Always allowed", "已始终允许"), "good"],
  answer: [t("Answered", "已回答"), "good"],
  arrived: [t("It arrived", "已送达"), "good"],
  continue: [t("Continued", "已继续"), "good"],
  decline: [t("Declined", "已拒绝"), "bad"],
  deny: [t("Denied", "已拒绝"), "bad"],
  dismiss: [t("Dismissed", "已忽略")],
  drop: [t("Left as it was", "未再处理")],
  grant: [t("Granted", "已授权"), "good"],
  set: [t("Given", "已提供"), "good"],
  resume: [t("Resumed", "已恢复"), "good"],
  retry: [t("Tried again", "已重试"), "good"],
  "send-again": [t("Sent again", "已重新发送"), "good"],
};

/** The roster knows which notice it is, while it is the newest message. @param {HumanItem} item */
function noticeText({ at, channel_id, excerpt }) {
  const { notice, sent_at } = entryOf(channel_id ?? "")?.latest ?? {};
  const text = excerpt ?? "";
  return notice && sent_at === at
    ? inOneLine(notice, text, `${channel_id}`)
    : withoutCommands(text);
}

/** @typedef {{open: boolean, set: (open: boolean) => void}} Replying */

/** @param {HumanItem} item @param {Category} category @param {Replying} replying @param {HumanItem[]} needs What waits in its conversation. */
export function inboxRow(item, category, replying, needs) {
  const { bot_id: botId, kind, answer } = item;
  // The host's notice of a need says less than its card.
  const isNotice = kind === "unread" && !botId;
  const excerpt = isNotice ? !needs.length && noticeText(item) : item.excerpt;
  const face = botId ? avatar({ botId, live: false }) : h("span", { class: "tile" }, icon("info"));
  const content =
    category === "action"
      ? [needCard({ item }), origin(item), around(item)]
      : [
          h("p", { class: "row wrap" }, h("strong", {}, headline(item)), stateTag(item)),
          item.via && viaMark(item.via),
          excerpt && (kind === "approval" ? h("pre", { dir: "ltr" }, excerpt) : markdown(excerpt)),
          answer && h("p", { class: "prose", dir: "auto" }, t("You: ", "你："), answer),
          ...needs.map((need) => needCard({ item: need })),
          around(item),
          footer(item, replying),
        ];
  return h("li", { class: "inbox-row" }, face, h("div", { class: "grow stack" }, content));
}

/** It stays as it is when more becomes unread. @param {HumanItem} item */
const around = ({ channel_id: channelId, message_id: messageId }) =>
  channelId && messageId && kept(foldedNeighbours({ channelId, messageId }), channelId);

/** @param {HumanItem} item */
function stateTag({ chosen, kind, unread }) {
  if (chosen) return tag(...(OUTCOMES[chosen] ?? [chosen]));
  const label = kind === "unread" ? t(`${unread} unread`, `${unread} 条未读`) : t("New", "新");
  return !!unread && tag(label, "accent");
}

/** A Channel's unread opens at the first of it, and anything else at its message. @param {HumanItem} item */
function origin({ at, group_id, kind, message_id, ...item }) {
  const channel_id = group_id ?? item.channel_id;
  const message = kind === "unread" || group_id ? null : message_id;
  const label = () =>
    botOf(channel_id ?? "")
      ? t("Open the chat", "打开对话")
      : t(`Open in ${channelName(channel_id)}`, `在 ${channelName(channel_id)} 中查看`);
  const link =
    channel_id && h("a", { href: href(["channel", channel_id], { message }) }, named(label));
  return h("p", { class: "muted small grow origin" }, moment(at), link && [" · ", link]);
}

/** @param {HumanItem} item @param {Replying} replying */
function footer(item, replying) {
  const { actions = [], channel_id, message_id, unread } = item;
  /** @param {Event} event */
  const open = (event) => {
    replying.set(true);
    rowOf(event).querySelector("textarea")?.focus();
  };
  const reply = button(t("Reply", "回复"), open, { class: "quiet reply" });
  const controls = choices(
    origin(item),
    actions.includes("reply") && reply,
    actions.includes("read") &&
      !!unread &&
      choice(item, "read", t("Mark read", "标为已读"), "quiet"),
    actions.includes("dismiss") && choice(item, "dismiss", t("Dismiss", "忽略"), "quiet"),
  );
  const editor =
    replying.open && replyForm(channel_id ?? "", message_id, () => replying.set(false));
  return h("div", { class: "stack" }, controls, editor);
}

/** @param {string} channel_id @param {string | null | undefined} reply_to @param {() => void} done */
function replyForm(channel_id, reply_to, done) {
  const box = answerBox(t("Your reply", "你的回复"));
  // The same text goes with the same id, so a retry after a lost answer is not sent twice.
  let message_id = randomId();
  box.addEventListener("input", () => {
    message_id = randomId();
  });
  const close = () => {
    /** @type {HTMLElement} */ (box.closest("li")?.querySelector(".reply"))?.focus();
    done();
  };
  const send = async () => {
    await call("channel.send", { channel_id, message_id, reply_to, text: box.value });
    toast(t("Your reply was sent.", "回复已发送。"));
    close();
  };
  const beside = button(t("Cancel", "取消"), close);
  return kept(form({ submit: t("Send", "发送"), action: send, beside }, box));
}
