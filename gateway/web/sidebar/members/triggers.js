/** A bot's Inbox Triggers. */
/** @import { Resource } from "../../core/resource.js" */
/** @import { AttentionPolicy, Mode, SourceClass, Trigger } from "../../protocol.js" */
import { entryOf } from "../../chat/names.js";
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call, Refusal } from "../../core/rpc.js";
import { botOf, bots, roster } from "../../core/team.js";
import { button, field, select, sideBySide } from "../../ui/controls.js";
import { icon } from "../../ui/icon.js";
import { liveList } from "../../ui/live-list.js";
import { menuFor, openForm } from "../../ui/overlays.js";
import { dotted } from "../../ui/text.js";
import { entry, part } from "../parts.js";
import { SOURCES } from "../wording.js";
import { deliveryField, describeRule, modeSelect } from "./rule.js";

const HUMAN = "local";

/** @param {AbortSignal} life @param {string} botId @param {Resource<AttentionPolicy>} policy */
export function triggers(life, botId, policy) {
  /** @param {Trigger} [trigger] */
  const edit = (trigger) => policy.now.data && openTrigger(botId, policy.now.data, trigger);
  const list = liveList(life, policy, {
    label: t("Triggers", "触发规则"),
    follows: [bots, roster],
    rows: (data) => data.triggers.map((trigger) => ({ trigger, when: conditions(trigger) })),
    keyOf: ({ trigger }) => trigger.name,
    build({ trigger, when }) {
      const { name } = trigger;
      const remove = () => call("trigger.remove", { bot_id: botId, name });
      const choices = [
        { label: t("Edit", "编辑"), action: () => edit(trigger) },
        { label: t("Remove", "移除"), action: remove, danger: true },
      ];
      return entry({
        title: name,
        lines: [when, describeRule(trigger)],
        actions: menuFor(name, choices),
      });
    },
    none: t(
      "A trigger wakes it for a keyword, an author or a group, even where it is otherwise silent.",
      "触发规则可以按关键词、作者或群组唤醒它，即使它在那里是静默的。",
    ),
  });
  const add = button([icon("plus"), t("Add a trigger", "添加规则")], () => edit(), {
    class: "quiet",
  });
  return part(t("Triggers", "触发规则"), add, list);
}

/** @param {string} channelId */
const channelName = (channelId) => entryOf(channelId)?.name ?? t("a deleted group", "已删除的群");

/** @param {Trigger} trigger */
function conditions({ keywords = [], channel_id, author_id, source_class }) {
  const author = author_id === HUMAN ? t("you", "你") : botOf(author_id ?? "")?.name;
  return dotted(
    keywords.map((word) => `“${word}”`).join(t(" or ", "或")),
    channel_id && t(`in ${channelName(channel_id)}`, `在 ${channelName(channel_id)} 中`),
    author && t(`from ${author}`, `来自 ${author}`),
    source_class && SOURCES[source_class],
  );
}

/** @param {[string, string][]} options @param {string | null} [value] */
const orAny = (options, value) => select([["", t("Any", "不限")], ...options], value ?? "");

/** @param {string} botId @param {AttentionPolicy} policy @param {Trigger} [old] */
function openTrigger(botId, policy, old) {
  const name = h("input", { required: true, maxlength: 80, value: old?.name, readonly: !!old });
  const keywords = h("textarea", { rows: 2 }, old?.keywords?.join("\n"));
  const places = new Set([...policy.groups.map((each) => each.channel_id), old?.channel_id ?? ""]);
  const channel = orAny(
    [...places].filter(Boolean).map((id) => [id, channelName(id)]),
    old?.channel_id,
  );
  const others = (bots.now.data ?? []).filter(
    (bot) => bot.bot_id !== botId || bot.bot_id === old?.author_id,
  );
  const people = new Map([[HUMAN, t("You", "你")]]);
  for (const bot of others) people.set(bot.bot_id, bot.name);
  const author = orAny([...people], old?.author_id);
  const source = orAny(Object.entries(SOURCES), old?.source_class);
  const mode = modeSelect(["all", "digest", "mentions"], old?.mode);
  const delivery = deliveryField(old?.delivery);
  const action = () => {
    if (!old && policy.triggers.some((each) => each.name === name.value.trim())) {
      throw new Refusal(
        "name-taken",
        t("A trigger has that name already.", "已有同名的触发规则。"),
      );
    }
    return call("trigger.set", {
      bot_id: botId,
      name: name.value.trim(),
      keywords: keywords.value
        .split("\n")
        .map((word) => word.trim())
        .filter(Boolean),
      channel_id: channel.value || null,
      author_id: author.value || null,
      source_class: /** @type {SourceClass} */ (source.value) || null,
      mode: /** @type {Mode} */ (mode.value),
      delivery: delivery.read(),
    });
  };
  const hint = t(
    "One on each line, and one is enough. Whole words match; deploy* also finds deployment.",
    "每行一个，命中任意一个即可。按整词匹配；deploy* 也能匹配 deployment。",
  );

  openForm(
    { title: t("Trigger", "触发规则"), submit: t("Save", "保存"), action },
    field(t("Name", "名称"), name),
    field(t("Keywords", "关键词"), keywords, hint),
    sideBySide(field(t("Group", "群组"), channel), field(t("Author", "作者"), author)),
    sideBySide(field(t("Source", "来源"), source), field(t("Mode", "方式"), mode)),
    delivery.element,
  );
}
