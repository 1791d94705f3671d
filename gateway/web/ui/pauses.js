/** Why a bot is paused, and the way out of it. */
/** @import { Pause } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { href } from "../core/route.js";

/** @param {Pause} pause */
export function whyPaused(pause) {
  return {
    "paused-by-human": t("You paused it.", "你暂停了它。"),
    "budget-spent": t(
      "It has spent today's token budget, and goes on at midnight.",
      "今天的 token 预算已用完，午夜后会自动恢复。",
    ),
    "model-unavailable": t(
      "It cannot use its model. The key or the model's name may be wrong.",
      "它无法使用模型，可能是密钥或模型名称有误。",
    ),
    "context-full": t(
      "It has more in mind than its model can hold. Reset it, or choose a larger model.",
      "内容超出了模型的上下文上限。请重置它，或换用更大的模型。",
    ),
    restored: t(
      "It was restored from a backup. Activate it in Settings, under Backup.",
      "它是从备份恢复的，请在“设置”的“备份”中激活。",
    ),
    archived: t("It is archived.", "它已归档。"),
    deleted: t("It is deleted.", "它已删除。"),
    crashed: t(
      "It keeps running into an internal error. Resume it, or reset it in its profile.",
      "它反复遇到内部错误。可以恢复它，或在资料页重置。",
    ),
  }[pause];
}

/** Any other pause ends only by its remedy. @param {Pause} pause */
export const isResumable = (pause) =>
  !["budget-spent", "restored", "archived", "deleted"].includes(pause);

/** Links to where the cause of a pause is put right. @param {string} botId @param {Pause} pause */
export function remedies(botId, pause) {
  /** @param {string} label @param {string[]} path */
  const link = (label, ...path) => h("a", { class: "button", href: href(path) }, label);
  const another = link(t("Choose another model", "更换模型"), "bot", botId, "model");
  switch (pause) {
    case "budget-spent":
      return [link(t("Raise the budget", "提高预算"), "bot", botId, "usage")];
    case "model-unavailable":
      return [link(t("Model settings", "模型设置"), "settings", "models"), another];
    case "context-full":
      return [link(t("Open its profile", "打开资料页"), "bot", botId), another];
    case "restored":
      return [link(t("Activate it", "去激活"), "settings", "backup")];
    case "archived":
      return [link(t("Unarchive it", "去取消归档"), "bot", botId, "ending")];
    default:
      return [];
  }
}
