/** The conversations that an account's bot may hear and answer. */
/** @import { AccountDetail, Collect, CollectionRule, ConversationKind, GrantDetail } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */

import { openAccess } from "../audiences/access-form.js";
import { ACCESS, accessTag, audienceHref, HOME } from "../audiences/wording.js";
import { channelName, named } from "../chat/names.js";
import { h } from "../core/dom.js";
import { inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { href as routeHref } from "../core/route.js";
import { call } from "../core/rpc.js";
import { describeRule, ruleChoices } from "../sidebar/members/rule.js";
import { button } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, menuFor } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, tag, titled } from "../ui/text.js";
import { openGrant, openNewGrant, openThread, openWildcard } from "./grant-forms.js";
import { ANY_CONVERSATION, COLLECTS, conversationName, UNNAMED } from "./wording.js";

/**
 * @typedef {object} Granted
 * @property {GrantDetail} grant
 * @property {string} name
 * @property {ConversationKind} [kind] Not known until somebody has written there.
 * @property {string} [shownIn] The bot's DM, for the Human's own chat.
 * @property {string} binding_id
 * @property {string} bot_id
 */

/** @param {AbortSignal} life @param {Value<AccountDetail>} detail */
export function grantsSection(life, detail) {
  const title = t("Grants", "授权");
  const binding = () => detail.now.account.binding_id ?? "";
  const byId = button(t("Grant by id", "按 ID 授权"), () => openNewGrant(binding()));
  const every = button(t("Grant every conversation", "授权所有对话"), () =>
    openWildcard(binding()),
  );
  detail.watch(life, ({ account, grants }) => {
    byId.disabled = every.disabled = !account.binding_id;
    every.hidden = grants.some((each) => each.conversation_id === ANY_CONVERSATION);
  });
  return section(
    title,
    t("The bot hears and answers only these conversations.", "Bot 只能收到并回复这些对话。"),
    liveList(life, detail, {
      label: title,
      none: t("None yet, so the bot hears nobody.", "还没有授权，Bot 收不到任何消息。"),
      look: "list",
      rows: described,
      keyOf: ({ grant }) => grant.grant_id,
      build: grantRow,
    }),
    h("div", { class: "row wrap" }, byId, every),
  );
}

/** @param {AccountDetail} detail @returns {Granted[]} */
function described({ account, grants, conversations, linked = [] }) {
  return grants.map((grant) => {
    const id = grant.conversation_id;
    const seen = conversations.find((each) => each.conversation_id === id);
    const own = seen?.kind === "dm" ? conversationName(seen) : grant.name || UNNAMED;
    return {
      grant,
      name: id === ANY_CONVERSATION ? t("Every conversation", "所有对话") : own,
      kind: seen?.kind,
      shownIn: linked.some((each) => each.conversation_id === id)
        ? (account.bot_id ?? "")
        : undefined,
      binding_id: account.binding_id ?? "",
      bot_id: account.bot_id ?? "",
    };
  });
}

/** @param {Granted} granted */
function grantRow(granted) {
  const { grant, name, kind, binding_id, bot_id } = granted;
  const { conversation_id, paused, place_id, routes, rules, access, audience_id } = grant;
  const isAny = conversation_id === ANY_CONVERSATION;
  const group = kind === "group" && place_id;
  // What is routed comes under the bot's rule for that Channel instead.
  const attention = routes.length ? null : grant.attention;
  const pause = () => call("provider.grant", { binding_id, conversation_id, paused: !paused });
  const reach = t(
    "This applies to anyone who finds the account, in each conversation that has no access of its own.",
    "这适用于任何能找到该账号的人，以及每个没有单独设置权限的对话。",
  );
  const changeAccess = () =>
    openAccess(
      name,
      access,
      (chosen) => call("provider.grant", { binding_id, conversation_id, access: chosen }),
      isAny && h("p", {}, reach),
    );
  const inside = isAny
    ? t("Its conversations", "其中的对话")
    : t("Session and notes", "会话与笔记");
  const opens = isAny ? access !== "home" : !!audience_id && audience_id !== HOME;
  const href = audienceHref(bot_id, isAny ? null : audience_id);
  const more = menuFor(name, [
    { label: t("Change access", "更改权限"), action: changeAccess },
    { label: t("Edit", "编辑"), action: () => openGrant(granted) },
    ...(group && attention ? ruleChoices(name, attention, { bot_id, channel_id: group }) : []),
    !!group && {
      label: t("Follow a thread", "关注话题"),
      action: () => openThread(bot_id, group),
    },
    {
      label: paused ? t("Resume", "恢复") : t("Pause, and miss what is said", "暂停（不补收）"),
      action: pause,
    },
    { label: t("Revoke", "撤销"), action: () => openRevocation(granted), danger: true },
  ]);
  const collect = grant.collect ?? rules.find((rule) => !rule.thread_id)?.collect;
  const shownIn = () => {
    const names = inARow(routes.map(channelName));
    return t(`Also shown in ${names}`, `同时显示在 ${names}`);
  };
  return h(
    "li",
    {},
    h(
      "div",
      { class: "row" },
      titled(
        name,
        facts(
          ![name, ANY_CONVERSATION].includes(conversation_id) && conversation_id,
          kind !== "feed" &&
            (grant.can_post ? t("May post unasked", "可主动发言") : t("Replies only", "仅回复")),
          collect && COLLECTS[collect],
          group && attention && describeRule(attention),
        ),
        note(ACCESS[access].meaning),
        opens && note(h("a", { href }, inside)),
        place_id &&
          note(
            h(
              "a",
              { href: routeHref(["channel", granted.shownIn ?? place_id]) },
              t("Read the conversation", "查看对话"),
            ),
          ),
        routes.length > 0 && note(named(shownIn)),
      ),
      accessTag(access),
      isAny && tag(t("Anyone", "任何人"), "warn"),
      paused && tag(t("Paused", "已暂停")),
      more,
    ),
    rules.filter((rule) => rule.thread_id).map((rule) => threadRow(bot_id, rule)),
  );
}

/** @param {string} bot_id @param {CollectionRule} rule */
function threadRow(bot_id, { place_id, thread_id, collect, editor }) {
  const name = t(`Thread ${thread_id}`, `话题 ${thread_id}`);
  const follows = collect === "all";
  /** @param {Collect | null} chosen */
  const set = (chosen) => () =>
    call("provider.set_thread", { bot_id, place_id, thread_id, collect: chosen });
  const more = menuFor(name, [
    follows
      ? { label: t("Stop following", "取消关注"), action: set("mentions") }
      : { label: t("Follow", "关注"), action: set("all") },
    { label: t("Leave it to the bot", "交给 Bot 决定"), action: set(null) },
  ]);
  const line = facts(
    name,
    follows ? t("Followed", "已关注") : COLLECTS.mentions,
    editor === "human" ? t("Set by you", "由你设置") : t("Set by the bot", "由 Bot 设置"),
  );
  return h("div", { class: "row" }, h("div", { class: "grow" }, line), more);
}

/** @param {Granted} granted */
function openRevocation({ grant: { grant_id }, name }) {
  const action = () => call("provider.revoke", { grant_id });
  const cost = t(
    "Sends that wait under this Grant will not go. A guest's or a member's Assignments are stopped and its reminders paused. What the bot has heard stays.",
    "该授权下待发送的消息不再发出。访客或成员的任务会被停止，提醒会被暂停。Bot 已收到的内容会保留。",
  );
  const title = t(`Revoke ${name}?`, `撤销 ${name}？`);
  confirm(title, cost, t("Revoke", "撤销"), action);
}
