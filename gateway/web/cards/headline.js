/** What an item of the Human Inbox is, in one sentence and with the names of today. */
/** @import { HumanItem } from "../protocol.js" */
import { botName, channelName, named } from "../chat/names.js";
import { t } from "../core/language.js";

/** @param {HumanItem} item */
export const headline = (item) => named(() => sentence(item));

/** @param {HumanItem} item */
function sentence({ kind, bot_id, channel_id, subject, title, chosen }) {
  const [bot, place] = [botName(bot_id), channelName(channel_id)];
  /** @param {string} open @param {string} handled */
  const verb = (open, handled) => (chosen ? handled : open);
  const asks = verb("asks", "asked");
  // Once handled, these have no card to say who and where, so the host's sentence does.
  /** @param {string} open */
  const untilHandled = (open) => (chosen ? title : open);
  switch (kind) {
    case "approval":
      return t(`${bot} ${verb("needs", "needed")} your approval`, `${bot} 请求你的批准`);
    case "question":
      return t(`${bot} ${verb("has", "had")} a question`, `${bot} 有个问题`);
    case "assignment-question":
      return subject
        ? t(`${bot} needs an answer for “${subject}”`, `${bot} 的任务“${subject}”在等你回答`)
        : t(`An Assignment of ${bot} had a question`, `${bot} 的任务提过一个问题`);
    case "grant-request":
      return t(`${bot} ${asks} for a folder`, `${bot} 请求使用一个文件夹`);
    case "search-request":
      return t(`${bot} ${asks} for web search`, `${bot} 请求使用网页搜索`);
    case "secret-request":
      return t(`${bot} ${asks} for a secret`, `${bot} 请求一个密钥`);
    case "unpublished":
      return t(`${bot} changed what its guests can read`, `${bot} 改动了访客能读到的内容`);
    case "needs-repair":
      return t(`A restart cut ${bot} off during an action`, `${bot} 的一个操作被重启打断了`);
    case "loop-paused":
      return t(
        `A long exchange between bots stopped at ${bot}`,
        `Bot 之间的往来过长，停在了 ${bot} 这里`,
      );
    case "join-request":
      return t(`${bot} ${asks} to join ${place}`, `${bot} 申请加入 ${place}`);
    case "bot-paused":
      return t(`${bot} ${verb("is", "was")} paused`, `${bot} 已暂停`);
    case "conversation-request":
      return untilHandled(t(`A new conversation asks for ${bot}`, `有新的对话想联系 ${bot}`));
    case "account-stopped":
      return untilHandled(t(`${bot} has lost a connection`, `${bot} 的一个平台连接已中断`));
    case "mcp-sign-in":
      return untilHandled(
        t(`${bot} needs you to sign in to ${subject}`, `${bot} 需要你登录 ${subject}`),
      );
    case "unknown-outcome":
      return untilHandled(t(`Did this message from ${bot} arrive?`, `${bot} 的这条消息送达了吗？`));
    case "send-failed":
      return untilHandled(t(`${bot} could not send this`, `${bot} 的这条消息没能发出`));
    case "mention":
      return t(`${bot} wrote to you`, `${bot} 提到或回复了你`);
    case "unread":
      return place;
    case "report":
      return t(`${bot} finished “${subject}”`, `${bot} 完成了“${subject}”`);
    default:
      return title;
  }
}
