/** What a notice says in the reader's language, and where its cause is put right. */
/** @import { Notice } from "../protocol.js" */
import { ALL } from "../audiences/wording.js";
import { h } from "../core/dom.js";
import { language, t } from "../core/language.js";
import { href } from "../core/route.js";
import { botOf } from "../core/team.js";
import { withoutCommands } from "../ui/errors.js";
import { causeOf } from "../ui/failures.js";

/** The host's own text is the English. @param {Notice} notice @param {string} bot */
export function inChinese(notice, bot) {
  const said = {
    approval: `${bot} 请求你的批准：`,
    question: `${bot} 问：`,
    "grant-request": `${bot} 请求使用文件夹：`,
    "search-request": `${bot} 需要网页搜索来查找：`,
    "secret-request": `${bot} 请求一个密钥，请不要写在消息里：`,
    "browser-sign-in": `${bot} 请你替它登录：`,
    "unsent-text": `${bot} 写了下面的内容，但没有发出：`,
    "no-answer": `${bot} 读了消息，但模型没有给出回答。`,
    "budget-spent": `${bot} 今天的 token 预算已用完，暂停到午夜。消息都会保留。`,
    "share-spent": `${bot} 在午夜前不再回复某个访客或成员的对话，因为其份额已用完。`,
    "backlog-full": `${bot} 有太多来自访客或成员的消息没有回复，新的不再保留。`,
    "event-unreadable": `聊天平台发来了无法读取的内容，${bot} 可能漏掉了一条消息。请到该平台查看。`,
    "context-trimmed": `${bot} 的对话超出了上下文，部分内容被略去。没有删除任何东西。`,
    "left-out": `模型服务一再拒绝部分内容，${bot} 已略过它们继续。`,
    "model-fallback": `${bot} 改用了备用模型，原模型恢复后会自动切回。`,
    "model-silent": `${bot} 的模型迟迟没有响应，它仍在等待。`,
    "needs-repair": `${bot} 的一个操作被重启打断，可能已生效，也可能没有。`,
    "outcome-unknown": `${bot} 的一个后台操作被重启打断，没有重试。`,
    "unknown-outcome": `${bot} 的一条消息可能没有送达。`,
    "send-failed": `${bot} 的一条消息没能发出。`,
    unpublished: `${bot} 改动了访客能读到的文件，等你确认后才会发布。`,
    "persona-kept": `${bot} 仍在使用之前的人设。`,
    "schedules-paused": `${bot} 有些日程来自其他平台上的人，已暂停。`,
    "member-joined": `${bot} 加入了群聊。`,
    "member-left": `${bot} 退出了群聊。`,
    "member-removed": `${bot} 被移出了群聊。`,
    "group-renamed": "群聊已改名。",
    "group-deleted": "群聊已删除。",
  }[notice.code];
  const cause = causeOf(notice);
  return said ?? (cause && `${bot} 没能完成：${cause}`);
}

/** For a preview. @param {Notice} notice @param {string} text @param {string} channelId */
export function inOneLine(notice, text, channelId) {
  const bot = botOf(notice.bot_id ?? channelId)?.name ?? "Bot";
  const lead = language === "zh" && inChinese(notice, bot);
  return lead ? lead.replace(/：$/, "") : withoutCommands(text);
}

/** @param {Notice} notice @param {{bot_id: string, dm_channel_id: string}} bot */
export function linksOf({ code, session_id: session }, { bot_id, dm_channel_id }) {
  /** @param {string} label @param {string[]} path @param {Record<string, string>} [query] */
  const link = (label, path, query) => h("a", { class: "button", href: href(path, query) }, label);
  const dm = ["channel", dm_channel_id];
  const models = () => link(t("Check the model", "检查模型"), ["settings", "models"]);
  const plan = () => link(t("Change its model", "更换它的模型"), ["bot", bot_id, "model"]);
  const budget = () => link(t("Open its budget", "查看预算"), ["bot", bot_id, "usage"]);
  const inbox = () => link(t("Open the Inbox", "打开收件箱"), ["inbox"], { bot: bot_id });
  const profile = () => link(t("Open its profile", "打开资料页"), ["bot", bot_id]);
  const guests = () =>
    link(t("See its guests", "查看访客"), dm, { side: "sessions", audience: ALL });
  /** @type {Record<string, (() => HTMLElement)[]>} */
  const remedies = {
    "model-unavailable": [models],
    "model-unreachable": [models],
    "model-rejected": [models, plan],
    "model-fallback": [models],
    "model-silent": [models],
    "output-limit": [models],
    "context-full": [plan],
    "context-trimmed": [plan],
    "no-answer": [plan],
    crashed: [profile, () => link(t("Run checks", "开始检查"), ["settings", "system"])],
    "persona-kept": [profile],
    "budget-spent": [budget],
    "share-spent": [budget, guests],
    "backlog-full": [guests],
    "needs-repair": [inbox],
    "unknown-outcome": [inbox],
    "send-failed": [inbox],
    unpublished: [inbox],
    "schedules-paused": [() => link(t("Open Schedules", "打开日程"), dm, { side: "schedules" })],
    "browser-sign-in": [
      () => link(t("Open the Browser tab", "打开“浏览器”页"), dm, { side: "browser" }),
    ],
  };
  const steps = session && href(dm, { side: "sessions", session });
  return [
    ...(remedies[code] ?? []).map((make) => make()),
    steps && h("a", { class: "small", href: steps }, t("Open the Session", "查看会话")),
  ].filter(Boolean);
}
