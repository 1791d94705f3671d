/** Who is in a group, or in the DM of two bots, and who is about to be. */
/** @import { Channel, ChannelDetail, GroupRequest, Member, Rule } from "../../protocol.js" */
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { go, href } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { botOf, bots } from "../../core/team.js";
import { Value } from "../../core/value.js";
import { avatar } from "../../ui/avatar.js";
import { button } from "../../ui/controls.js";
import { icon } from "../../ui/icon.js";
import { liveList } from "../../ui/live-list.js";
import { confirm, menuFor } from "../../ui/overlays.js";
import { note, tag } from "../../ui/text.js";
import { at } from "../location.js";
import { entry, part } from "../parts.js";
import { groupSettings, openInvite } from "./group-settings.js";
import { describeOrigin, describeRule, ruleChoices } from "./rule.js";

const MOST_LISTED = 50;

/** @type {(detail: Resource<ChannelDetail>) => HTMLElement} It has its data already. */
export const groupMembers = component("group-members", (self, life, detail) => {
  const now = () => /** @type {ChannelDetail} */ (detail.now.data);
  const { channel_id, kind } = now().channel;
  const isGroup = kind === "group";
  const load = async () => (isGroup ? (await call("attention.members", { channel_id })).rules : {});
  const rules = new Resource(life, load, ["attention"]);
  const wanted = new Value("");
  const label = t("Find a member", "查找成员");
  const oninput = () => wanted.set(find.value.trim().toLowerCase());
  const find = h("input", { type: "search", "aria-label": label, placeholder: label, oninput });
  const rest = note("");

  const list = liveList(life, rules, {
    label: t("Bots", "Bot 成员"),
    follows: [detail, wanted],
    rows(byBot) {
      const { channel, members } = now();
      const all = members.filter((member) => member.kind === "bot");
      const found = all.filter((bot) => bot.name.toLowerCase().includes(wanted.now));
      const more = found.length - MOST_LISTED;
      find.hidden = all.length <= 10 && !wanted.now;
      rest.textContent =
        more > 0 ? t(`Type to find ${more} more.`, `输入名字可查找其余 ${more} 个。`) : "";
      return found.slice(0, MOST_LISTED).map((bot) => ({ bot, channel, rule: byBot[bot.id] }));
    },
    keyOf: ({ bot }) => bot.id,
    build: memberRow,
    none: t("No bot was found here.", "这里没有找到 Bot。"),
  });
  const requests = part(
    t("Waiting to join", "等待加入"),
    null,
    liveList(life, detail, {
      label: t("Waiting to join", "等待加入"),
      follows: [bots],
      rows: (data) => data.requests.map((each) => ({ ...each, name: botOf(each.bot_id)?.name })),
      keyOf: (request) => request.request_id,
      build: requestRow,
    }),
  );
  let seated = "";
  detail.watch(life, () => {
    requests.hidden = !now().requests.length;
    const was = seated;
    seated = now()
      .members.map((member) => member.id)
      .join();
    if (was && seated !== was) rules.reload();
  });
  const invite = button([icon("plus"), t("Invite", "邀请")], () => openInvite(now()), {
    class: "quiet",
  });
  fill(
    self,
    requests,
    part(t("Bots", "Bot 成员"), isGroup && invite, find, list, rest),
    isGroup && groupSettings(detail),
  );
});

/** @param {{bot: Member, channel: Channel, rule?: Rule}} row */
function memberRow({ bot, channel, rule }) {
  const { name } = bot;
  const scope = { bot_id: bot.id, channel_id: channel.channel_id };
  const mute = {
    label: bot.can_send ? t("Mute", "禁言") : t("Unmute", "解除禁言"),
    action: () => call("group.allow_sending", { ...scope, allowed: !bot.can_send }),
  };
  const remove = () =>
    confirm(
      t(`Remove ${name}?`, `移除 ${name}？`),
      t(
        "It loses access at once, and what it has not read here is dropped.",
        "它会立即失去访问权限，尚未阅读的内容也会被丢弃。",
      ),
      t("Remove", "移除"),
      () => call("group.remove", scope),
    );
  const looks = [
    {
      label: t("See its Sessions", "查看它的会话"),
      action: () => go(at({ side: "sessions", bot: bot.id })),
    },
    { label: t("See its profile", "查看它的资料"), action: () => go(href(["bot", bot.id])) },
  ];
  const changes = rule
    ? [
        ...ruleChoices(t(`How ${name} follows this group`, `${name} 如何关注这个群`), rule, scope),
        mute,
        { label: t("Remove from the group", "移出群组"), action: remove, danger: true },
      ]
    : [];
  return entry({
    lead: avatar({ botId: bot.id }),
    title: name,
    tags: [
      channel.owner_bot_id === bot.id && tag(t("Creator", "创建者")),
      !bot.can_send && tag(t("Muted", "已禁言"), "warn"),
    ],
    lines: rule && [describeRule(rule), describeOrigin(rule, scope)],
    actions: menuFor(name, [...looks, ...changes]),
  });
}

/** @param {GroupRequest & {name?: string}} request */
function requestRow({ request_id, channel_id, bot_id, kind, name }) {
  /** @param {string} action */
  const act = (action) => () =>
    call("human_inbox.act", { item_id: `join-request:${request_id}`, action });
  const decision = h(
    "div",
    { class: "row" },
    button(t("Accept", "同意"), act("accept"), { class: "primary" }),
    button(t("Decline", "拒绝"), act("decline")),
  );
  const withdraw = {
    label: t("Withdraw the invitation", "撤回邀请"),
    action: () => call("group.remove", { channel_id, bot_id }),
  };
  return entry({
    lead: avatar({ botId: bot_id }),
    title: name,
    actions: kind !== "join" && menuFor(name ?? "", [withdraw]),
    lines:
      kind === "join"
        ? [t("Asks to join", "申请加入"), decision]
        : [t("Invited, and has not answered yet", "已邀请，尚未答复")],
  });
}
