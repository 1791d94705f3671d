/** One attention rule: in words, and in the form that changes it. */
/** @import { Delivery, Mode, Rule, SourceClass } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { field, select, sideBySide } from "../../ui/controls.js";
import { openForm } from "../../ui/overlays.js";
import { dotted, note } from "../../ui/text.js";
import { duration } from "../wording.js";

/** @typedef {{bot_id: string, channel_id?: string, source_class?: SourceClass}} Scope */

/** @type {Record<Mode, string>} */
const MODES = {
  all: t("Wakes at once", "立即唤醒"),
  digest: t("Digest", "汇总"),
  mentions: t("Mentions only", "仅限提及"),
  silent: t("Silent", "静默"),
  conditional: t("Wakes for news only", "有新情况才唤醒"),
};

/** @type {Record<Mode, string>} */
const MEANINGS = {
  all: t("Each one can cost a model call.", "每一条都可能调用一次模型。"),
  digest: t(
    "It reads them in batches. A mention wakes it at once.",
    "按批次阅读；被提及时立即唤醒。",
  ),
  mentions: t(
    "A mention wakes it, and it then sees what led up to it.",
    "被提及时唤醒，并能看到之前的内容。",
  ),
  silent: t(
    "A mention wakes it. It sees the rest only if it looks.",
    "被提及时唤醒；其余内容只有主动查看才会看到。",
  ),
  conditional: t("Plain progress waits for its next turn.", "普通进展会留到下一轮再看。"),
};

/** The sources whose rule can be changed, and to what. @type {Partial<Record<SourceClass, Mode[]>>} */
export const CHOICES = {
  "human-dm": ["all"],
  "bot-dm": ["all"],
  "group-mention": ["all"],
  "group-ordinary": ["all", "digest", "mentions", "silent"],
  "assignment-report": ["conditional", "all"],
};

/** @param {Mode[]} modes @param {Mode} [mode] */
export function modeSelect(modes, mode) {
  return select(
    modes.map((each) => [each, MODES[each]]),
    mode,
  );
}

/** @param {Delivery} [delivery] */
export function deliveryField(delivery = "turn") {
  const control = select(
    [
      ["turn", t("Wait for its turn to end", "等本轮结束")],
      ["steer", t("Join its turn at the next step", "在下一步加入本轮")],
    ],
    delivery,
  );
  const read = () => /** @type {Delivery} */ (control.value);
  return { element: field(t("While it is busy", "它正忙时"), control), read };
}

/** @param {Partial<Rule>} rule */
export function describeRule({ mode = "all", count, seconds, delivery }) {
  const batch =
    count &&
    seconds &&
    t(
      `Digest of ${count}, or after ${duration(seconds)}`,
      `满 ${count} 条或 ${duration(seconds)}后汇总`,
    );
  const steers = delivery === "steer" && t("joins a running turn", "可加入进行中的一轮");
  return dotted((mode === "digest" && batch) || MODES[mode], steers);
}

/** @param {Rule} rule @param {Scope} scope */
const isOwn = (rule, scope) => rule.scope === (scope.channel_id ?? scope.source_class);

/** Nothing for a default. @param {Rule} rule @param {Scope} scope */
export function describeOrigin(rule, scope) {
  const who =
    rule.editor === "human" ? t("Set by you", "由你设置") : t("Set by the bot", "由 Bot 设置");
  const wider = !isOwn(rule, scope) && t("for all its groups", "适用于它的所有群");
  return rule.editor && dotted(who, wider, rule.edited_at && moment(rule.edited_at));
}

/** For a menu. @param {string} title @param {Rule} rule @param {Scope} scope */
export function ruleChoices(title, rule, scope) {
  const reset = () => call("attention.reset", scope);
  return [
    { label: t("Change attention", "调整关注方式"), action: () => openRule(title, rule, scope) },
    isOwn(rule, scope) && { label: t("Reset attention", "重置关注方式"), action: reset },
  ];
}

/** @param {string} title @param {Rule} rule @param {Scope} scope */
function openRule(title, rule, scope) {
  const modes = CHOICES[scope.source_class ?? "group-ordinary"] ?? [];
  const mode = modeSelect(modes, rule.mode);
  const picked = () => /** @type {Mode} */ (mode.value);
  const number = { type: "number", required: true };
  const count = h("input", { ...number, min: 1, max: 100, value: rule.count });
  const seconds = h("input", {
    ...number,
    min: 0.001,
    max: 3600,
    step: "any",
    value: rule.seconds,
  });
  const batch = sideBySide(
    field(t("When this many wait", "累计条数"), count),
    field(t("Or after seconds", "或等待秒数"), seconds),
  );
  const meaning = note("");
  mode.onchange = () => {
    meaning.textContent = MEANINGS[picked()];
    batch.hidden = count.disabled = seconds.disabled = picked() !== "digest";
  };
  mode.dispatchEvent(new Event("change"));
  const delivery = deliveryField(rule.delivery);
  const action = () => {
    const limits = !batch.hidden && { count: count.valueAsNumber, seconds: seconds.valueAsNumber };
    return call("attention.set", {
      ...scope,
      mode: picked(),
      delivery: delivery.read(),
      ...limits,
    });
  };
  openForm(
    { title, submit: t("Save", "保存"), action },
    modes.length > 1 && [field(t("Mode", "方式"), mode), meaning],
    batch,
    delivery.element,
    note(
      t(
        "This applies from now on. The bot cannot change it until you reset it.",
        "只影响此后的消息。在你重置之前，Bot 不能修改它。",
      ),
    ),
  );
}
