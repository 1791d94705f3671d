/** Which lore was used and why, and which nearly was. */
/** @import { Fired, LoreFired, LoreMissed } from "../protocol.js" */
import { h } from "../core/dom.js";
import { compact } from "../core/format.js";
import { t } from "../core/language.js";
import { note } from "../ui/text.js";
import { libraryHref, loreEntryName } from "./library/kinds.js";

/** @type {Record<string, string>} */
const OBSTACLES = {
  budget: t("There was no room left for lore.", "留给设定的空间已用完。"),
  chance: t("Its chance did not come up.", "没有抽中它的概率。"),
  group: t("Another entry of its group was chosen.", "同组的另一个条目被选中了。"),
  cooldown: t("It is resting after it was last used.", "上次使用后还在冷却。"),
  delay: t("The story is not long enough yet.", "故事还不够长。"),
  condition: t("Its condition on the state does not hold.", "它的状态条件不成立。"),
  "secondary-keys": t("Its further keywords did not fit.", "次要关键词不符合要求。"),
  "slow-pattern": t("Its pattern took too long. Simplify it.", "正则表达式耗时过长，请简化。"),
  "idle-slot": t("Its place is not in this story's layout.", "这个故事的编排里没有它的位置。"),
};

const FREE = t("its text is empty, or another entry has it", "内容为空，或已由另一个条目提供");

/** @param {number} count */
export const tokenCount = (count) => t(`${compact(count)} tokens`, `${compact(count)} token`);

/** @param {{fired: (Fired | LoreFired)[], missed: LoreMissed[]}} lore */
export function loreReport({ fired, missed }) {
  const used = fired.map((each) =>
    row(each, `${causeOf(each)} · ${each.tokens ? tokenCount(each.tokens) : FREE}`),
  );
  const left = missed.map((each) => row(each, OBSTACLES[each.obstacle]));
  /** @param {string} name @param {HTMLElement[]} rows */
  const part = (name, rows) =>
    rows.length > 0 && h("div", {}, h("h3", {}, name), h("ul", { "aria-label": name }, rows));
  return h(
    "div",
    { class: "stack lore-report" },
    part(t("Lore used", "用到的设定"), used) ||
      h("p", { class: "muted" }, t("No lore was called up.", "没有触发任何设定。")),
    part(t("Left out", "未采用的设定"), left),
  );
}

/** @param {LoreFired} fired */
function causeOf({ cause, key }) {
  if (cause === "constant") return t("Always included", "始终生效");
  if (cause === "sticky") return t("Still active from earlier", "之前触发，仍在持续");
  if (cause === "recursion") return t(`Other lore mentions “${key}”`, `其他设定提到了“${key}”`);
  return t(`“${key}” came up`, `出现了“${key}”`);
}

/** @param {LoreFired | LoreMissed} entry @param {string} why */
function row({ book_id, entry_id, title }, why) {
  const href = libraryHref("book", book_id, { entry: `${entry_id}` });
  const link = h("a", { href, dir: "auto" }, loreEntryName(entry_id, title));
  return h("li", { class: "prose" }, link, note(why));
}
