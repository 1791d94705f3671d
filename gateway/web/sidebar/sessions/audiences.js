/** The conversations that a bot keeps apart from the Human's. */
/** @import { AudienceDetail, AudienceNotes } from "../../protocol.js" */
import { openAccess } from "../../audiences/access-form.js";
import { ACCESS, ALL, accessTag } from "../../audiences/wording.js";
import { platformName } from "../../chat/names.js";
import { component, fill, h } from "../../core/dom.js";
import { compact, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { patch } from "../../core/patch.js";
import { Pages, Resource } from "../../core/resource.js";
import { href } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { activityOf } from "../../core/team.js";
import { providersHref } from "../../providers/wording.js";
import { button } from "../../ui/controls.js";
import { copy } from "../../ui/copy.js";
import { liveList } from "../../ui/live-list.js";
import { confirm } from "../../ui/overlays.js";
import { empty, shown } from "../../ui/states.js";
import { dotted, facts, note, tag } from "../../ui/text.js";
import { toast } from "../../ui/toast.js";
import { openMemberProfile } from "../browser/forms.js";
import { at, detailHead } from "../location.js";
import { entry, part } from "../parts.js";
import { orchestratorList } from "./orchestrator-list.js";

const BACK = { audience: ALL };

/** @type {(botId: string) => HTMLElement} */
export const audienceList = component("audience-list", (self, life, bot_id) => {
  const pages = new Pages(life, (cursor) => call("audience.list", { bot_id, cursor, limit: 20 }), [
    "providers",
  ]);
  const title = t("Guests and members", "访客与成员");
  const list = liveList(life, pages, {
    label: title,
    rows: (all) => all.flatMap((page) => page.audiences),
    keyOf: (audience) => audience.audience_id,
    build: (audience) =>
      entry({
        href: at({ audience: audience.audience_id }),
        title: audience.name,
        tags: tags(audience),
        lines: [dotted(platformName(audience.platform), spent(audience))],
      }),
    none: empty(t("No guest or member has written yet.", "还没有访客或成员来信。")),
  });
  const about = t(
    "Each of these conversations has a Session and notes of its own, apart from yours.",
    "这些对话各有独立的会话和笔记，与你的分开。",
  );
  const link = h("a", { class: "small", href: providersHref() }, t("Platforms", "平台"));
  fill(self, detailHead({}, title, link), note(about), list);
});

/** @param {AudienceDetail} audience */
function tags({ access, closed_at, now_home, held_because }) {
  if (closed_at !== null) return [tag(t("Closed", "已关闭"))];
  return [
    accessTag(now_home ? "home" : access),
    held_because && tag(t("Waiting", "等待中"), "warn"),
  ];
}

/** @param {AudienceDetail} audience */
const spent = ({ tokens_today: tokens }) =>
  t(`${compact(tokens)} tokens today`, `今日 ${compact(tokens)} 个 token`);

/** @type {(which: {botId: string, audienceId: string}) => HTMLElement} */
export const audienceView = component("audience-view", (self, life, { botId, audienceId }) => {
  const params = { audience_id: audienceId };
  const load = () => Promise.all([call("audience.get", params), call("audience.notes", params)]);
  const found = new Resource(life, load, ["providers", "settings", "browser"]);
  // Its notes and its tokens change in its own turns.
  let wasBusy = false;
  activityOf(botId).watch(life, (now) => {
    const busy = !!now?.sessions.some((each) => each.audience_id === audienceId);
    if (wasBusy && !busy) found.reload();
    wasBusy = busy;
  });
  const top = h("div", { class: "contents" }, detailHead(BACK, t("Conversation", "对话")));
  const about = h("div", { class: "contents" });
  const sessions = orchestratorList(life, botId, audienceId);
  const body = h("div", { class: "stack" }, about, part(t("Sessions", "会话"), null, sessions));
  /** @param {[AudienceDetail, AudienceNotes]} data */
  const show = ([audience, notes]) => {
    patch(top, detailHead(BACK, audience.name, tags(audience)));
    const read = { href: href(["channel", audience.place_id]) };
    const link = note(h("a", read, t("Read the conversation", "查看对话")));
    patch(about, h("div", { class: "stack" }, standing(audience), link, notesPart(notes)));
    return body;
  };
  fill(self, top, shown(life, found, show));
});

/** @param {AudienceDetail} audience */
function standing(audience) {
  const { audience_id, name, closed_at, now_home, held_because, account_id } = audience;
  const where = facts(platformName(audience.platform), audience.conversation_id, spent(audience));
  if (closed_at !== null) {
    const closed = t(
      `Its access was lowered or ended: ${moment(closed_at)}. Only its log and notes are kept.`,
      `它的权限已于${moment(closed_at)} 被降低或撤销，只保留了记录和笔记。`,
    );
    return [where, h("p", {}, closed)];
  }
  const profile = audience.browser_profile;
  const now = now_home ? "home" : audience.access;
  const change = () =>
    openAccess(name, now, (access) => call("audience.set_access", { audience_id, access }));
  const reset = () =>
    confirm(
      t("Start this conversation afresh?", "让这个对话重新开始？"),
      t(
        "The bot stops its turn there and clears its context. Its notes, reminders and Assignments stay.",
        "Bot 会中止在那里的这一轮，并清空上下文。笔记、提醒和任务会保留。",
      ),
      t("Reset", "重置"),
      async () => {
        await call("audience.reset", { audience_id });
        toast(t("It starts afresh.", "已重新开始。"));
      },
    );
  const finishing = t(
    "New messages go to your own Session. This one only finishes its work.",
    "新消息会进入你自己的会话。这个会话只会完成已有的工作。",
  );
  const held = t(
    `Its messages wait until midnight, because ${held_because}.`,
    "它已用完今日的 token 份额，消息将等到午夜再处理。",
  );
  const overheard = t(
    "This bot only overhears it. Its access is set on the account that receives it.",
    "这个 Bot 只是旁听。请在接收该对话的账号上设置权限。",
  );
  return [
    where,
    h("p", {}, ACCESS[now].meaning),
    profile &&
      note(t(`It may use the browser profile ${profile}.`, `它可以使用浏览器配置 ${profile}。`)),
    now_home && note(finishing),
    held_because && h("p", { class: "caution" }, held),
    !account_id && note(overheard),
    h(
      "div",
      { class: "row wrap" },
      account_id && button(t("Change access", "更改权限"), change),
      now === "member" &&
        button(t("Browser profile", "浏览器配置"), () => openMemberProfile(audience)),
      button(t("Reset", "重置"), reset),
    ),
  ];
}

/** As plain text, since strangers have a hand in it. @param {AudienceNotes} notes */
function notesPart({ text, folder }) {
  const where = button(t("Copy its folder's path", "复制文件夹路径"), () => copy(folder));
  return part(
    t("Notes", "笔记"),
    null,
    text.trim()
      ? [h("p", { class: "prose", dir: "auto" }, text.trim()), h("div", {}, where)]
      : note(t("The bot has noted nothing for it.", "Bot 还没有为它记下任何内容。")),
  );
}
