/** One item of the Human Inbox: who, when and where, and what can be done about it. */
/** @import { Category, HumanItem } from "../protocol.js" */
import { answerBox, choice, choices } from "../cards/actions.js";
import { channelName, headline, named } from "../cards/headline.js";
import { needCard } from "../cards/need-card.js";
import { randomId } from "../chat/unsent.js";
import { fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { avatar } from "../ui/avatar.js";
import { button, form } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { markdown } from "../ui/markdown.js";
import { toast } from "../ui/toast.js";

/** @type {Record<string, [tone: string, label: string]>} */
const OUTCOMES = {
  abandon: ["", t("Abandoned", "已放弃")],
  accept: ["good", t("Accepted", "已同意")],
  allow: ["good", t("Allowed once", "已允许一次")],
  "allow-broad": ["good", t("Always allowed, of this kind", "已始终允许这一类")],
  "allow-exact": ["good", t("Always allowed", "已始终允许")],
  answer: ["good", t("Answered", "已回答")],
  arrived: ["good", t("It arrived", "已送达")],
  continue: ["good", t("Continued", "已继续")],
  decline: ["bad", t("Declined", "已拒绝")],
  deny: ["bad", t("Denied", "已拒绝")],
  dismiss: ["", t("Dismissed", "已忽略")],
  drop: ["", t("Left as it was", "未再处理")],
  grant: ["good", t("Granted", "已授权")],
  resume: ["good", t("Resumed", "已恢复")],
  retry: ["good", t("Tried again", "已重试")],
  "send-again": ["good", t("Sent again", "已重新发送")],
};

/**
 * @param {HumanItem} item
 * @param {Category} category
 * @param {(replying: boolean) => void} onReplying
 */
export function inboxRow(item, category, onReplying) {
  const { bot_id: botId, excerpt, kind } = item;
  const face = botId
    ? avatar({ botId, live: false })
    : h("span", { class: "no-face" }, icon("info"));
  const content =
    category === "action"
      ? [needCard({ item }), origin(item)]
      : [
          h("p", { class: "row wrap" }, h("strong", {}, headline(item)), stateTag(item)),
          excerpt && (kind === "approval" ? h("pre", { dir: "ltr" }, excerpt) : markdown(excerpt)),
          footer(item, onReplying),
        ];
  return h("li", { class: "inbox-row" }, face, h("div", { class: "grow stack" }, content));
}

/** @param {HumanItem} item */
function stateTag({ chosen, kind, unread }) {
  if (chosen) {
    const [tone, label] = OUTCOMES[chosen] ?? ["", chosen];
    return h("span", { class: `tag ${tone}` }, label);
  }
  const label = kind === "unread" ? t(`${unread} unread`, `${unread} 条未读`) : t("New", "新");
  return !!unread && h("span", { class: "tag accent" }, label);
}

/** A Channel's unread opens at the first of it, and anything else at its message. @param {HumanItem} item */
function origin({ at, channel_id, kind, message_id }) {
  const message = kind === "unread" ? null : message_id;
  const label = () =>
    botOf(channel_id ?? "")
      ? t("Open the chat", "打开对话")
      : t(`Open in ${channelName(channel_id)}`, `在 ${channelName(channel_id)} 中查看`);
  const link =
    channel_id && h("a", { href: href(["channel", channel_id], { message }) }, named(label));
  return h("p", { class: "muted small grow origin" }, moment(at), link && [" · ", link]);
}

/** @param {HumanItem} item @param {(replying: boolean) => void} onReplying */
function footer(item, onReplying) {
  const { actions = [], channel_id, message_id, unread } = item;
  const editor = h("div", { hidden: true });
  const close = () => {
    editor.hidden = true;
    fill(editor);
    reply.focus();
    onReplying(false);
  };
  const open = () => {
    if (editor.hidden) fill(editor, replyForm(channel_id ?? "", message_id, close));
    editor.hidden = false;
    editor.querySelector("textarea")?.focus();
    onReplying(true);
  };
  const reply = button(t("Reply", "回复"), open, { class: "quiet" });
  const controls = choices(
    origin(item),
    actions.includes("reply") && reply,
    actions.includes("read") &&
      !!unread &&
      choice(item, "read", t("Mark read", "标为已读"), "quiet"),
    actions.includes("dismiss") && choice(item, "dismiss", t("Dismiss", "忽略"), "quiet"),
  );
  return h("div", { class: "stack" }, controls, editor);
}

/** @param {string} channel_id @param {string | null | undefined} reply_to @param {() => void} close */
function replyForm(channel_id, reply_to, close) {
  const box = answerBox(t("Your reply", "你的回复"));
  // The same text goes with the same id, so a retry after a lost answer is not sent twice.
  let message_id = randomId();
  box.addEventListener("input", () => {
    message_id = randomId();
  });
  const send = async () => {
    await call("channel.send", { channel_id, message_id, reply_to, text: box.value });
    toast(t("Your reply was sent.", "回复已发送。"));
    close();
  };
  const beside = button(t("Cancel", "取消"), close);
  return form({ submit: t("Send", "发送"), action: send, beside }, box);
}
