/** All that decides what wakes one bot. */
/** @import { Rule, SourceClass } from "../../protocol.js" */
/** @import { Subject } from "../channel-sidebar.js" */
/** @import { Scope } from "./rule.js" */
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { liveList } from "../../ui/live-list.js";
import { menuFor } from "../../ui/overlays.js";
import { shown } from "../../ui/states.js";
import { note } from "../../ui/text.js";
import { entry, part } from "../parts.js";
import { SOURCES } from "../wording.js";
import { openNickname } from "./nickname.js";
import { CHOICES, describeOrigin, describeRule, ruleChoices } from "./rule.js";
import { triggers } from "./triggers.js";

/** @type {(subject: Subject) => HTMLElement} */
export const botAttention = component("bot-attention", (self, life, { botId, channelId }) => {
  const load = () => call("attention.get", { bot_id: botId });
  const policy = new Resource(life, load, ["attention", "roster"]);
  const editable = /** @type {SourceClass[]} */ (Object.keys(CHOICES));
  const bySource = liveList(life, policy, {
    label: t("By source", "按来源"),
    rows: ({ sources }) =>
      editable.map((source_class) => ({
        name: SOURCES[source_class],
        rule: sources[source_class],
        scope: { bot_id: botId, source_class },
      })),
    keyOf: ({ scope }) => scope.source_class,
    build: ruleRow,
  });
  const byGroup = liveList(life, policy, {
    label: t("By group", "按群组"),
    rows: ({ groups }) =>
      groups.map(({ name, rule, channel_id }) => ({
        name,
        rule,
        scope: { bot_id: botId, channel_id },
      })),
    keyOf: ({ scope }) => scope.channel_id,
    build: ruleRow,
    none: t("It is in no group.", "它还没有加入任何群。"),
  });
  const fixed = t(
    "Schedules, reminders, invitations and results have fixed rules.",
    "日程、提醒、邀请和执行结果的规则是固定的。",
  );
  const nickname = button(t("Your nickname", "你的昵称"), () => openNickname(channelId));
  const parts = h(
    "div",
    { class: "stack" },
    part(t("By source", "按来源"), null, bySource, note(fixed)),
    part(t("By group", "按群组"), null, byGroup),
    triggers(life, botId, policy),
    part(t("This conversation", "这个对话"), null, h("div", {}, nickname)),
  );
  fill(
    self,
    shown(life, policy, () => parts),
  );
});

/** @param {{name: string, rule: Rule, scope: Scope}} row */
function ruleRow({ name, rule, scope }) {
  return entry({
    title: name,
    lines: [describeRule(rule), describeOrigin(rule, scope)],
    actions: menuFor(name, ruleChoices(name, rule, scope)),
  });
}
