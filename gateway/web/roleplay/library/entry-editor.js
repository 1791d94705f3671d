/** One entry of a world book. */
/** @import { LoreEntry } from "../../protocol.js" */
/** @import { Inputs } from "../inputs.js" */
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call, isGone, Refusal } from "../../core/rpc.js";
import { folded, iconButton, sideBySide } from "../../ui/controls.js";
import { confirm } from "../../ui/overlays.js";
import { editor, forgetTyped } from "../editor.js";
import { yesOrNo } from "./asset-fields.js";

/** @type {LoreEntry} */
const BLANK = {
  ...{ enabled: true, selective: true, logic: "and-any", position: "before-character" },
  ...{ role: "system", order: 100, depth: 4, probability: 100, use_probability: true },
  ...{ group_weight: 100, sticky: 0, cooldown: 0, delay: 0 },
};

/** @type {(props: {bookId: string, entryId: string, open: (entryId: string | null) => void}) => HTMLElement} */
export const entryEditor = component("entry-editor", (self, life, { bookId, entryId, open }) => {
  const [isNew, key] = [entryId === "new", `${bookId}/${entryId}/`];
  const ids = { book_id: bookId, entry_id: Number(entryId) };
  const deleted = t("This entry has been deleted.", "这个条目已被删除。");
  const load = async () =>
    isNew
      ? { revision: 0, entry: BLANK }
      : call("library.get_entry", ids).catch((error) => {
          throw isGone(error) ? new Refusal("deleted", deleted) : error;
        });
  const form = editor(life, {
    key,
    source: new Resource(life, load, ["library"]),
    recordOf: ({ entry }) => entry,
    fields,
    save: async (entry, { revision }) => {
      if (!isNew)
        return call("library.update_entry", { ...ids, expected_revision: revision, entry });
      open(`${(await call("library.add_entry", { book_id: bookId, entry })).entry_id}`);
    },
  });
  const action = async () => {
    await call("library.delete_entry", ids);
    forgetTyped(key);
    open(null);
  };
  const title = t("Delete this entry?", "删除这个条目？");
  const remove = () =>
    confirm(title, t("This cannot be undone.", "此操作无法撤销。"), t("Delete", "删除"), action);
  const name = isNew ? t("New entry", "新条目") : t("Entry", "条目");
  const heading = h("h2", { class: "grow", tabindex: -1 }, name);
  const head = h(
    "div",
    { class: "row" },
    heading,
    !isNew && iconButton("trash", t("Delete entry", "删除条目"), remove),
    iconButton("close", t("Close entry", "关闭条目"), () => open(null)),
  );
  self.className = "stack";
  fill(self, head, form);
  heading.focus();
});

/** @param {Inputs} f */
function fields(f) {
  return [
    f.line("title", t("Title", "标题")),
    f.words("keys", t("Keywords", "关键词"), {
      hint: t(
        "Separated by commas. Any one calls up the entry. A /pattern/ works too.",
        "用逗号分隔，出现任意一个即触发。也可以写 /正则表达式/。",
      ),
    }),
    f.text("content", t("What the model is told", "告诉模型的内容")),
    sideBySide(
      f.check("enabled", t("In use", "启用")),
      f.check("constant", t("Always, with no keyword", "始终生效，无需关键词")),
    ),
    folded(t("Matching", "匹配"), matching(f)),
    folded(t("Place and priority", "位置与优先级"), placing(f)),
    folded(t("Chance and timing", "概率与时机"), timing(f)),
  ];
}

/** @param {Inputs} f */
function matching(f) {
  const usual = t("As usual", "默认");
  return [
    f.words("secondary_keys", t("Further keywords", "次要关键词")),
    f.choice("logic", t("Of those, there must be", "次要关键词须满足"), [
      ["and-any", t("At least one", "至少出现一个")],
      ["and-all", t("All", "全部出现")],
      ["not-any", t("None", "都不出现")],
      ["not-all", t("At least one missing", "至少缺少一个")],
    ]),
    f.check("selective", t("Check the further keywords", "检查次要关键词")),
    sideBySide(
      f.choice("case_sensitive", t("Match case", "区分大小写"), yesOrNo(usual)),
      f.choice("whole_words", t("Whole words", "整词匹配"), yesOrNo(usual)),
      f.number("scan_depth", t("Messages to search", "搜索最近几条消息"), { placeholder: usual }),
    ),
    f.check("exclude_recursion", t("Other entries cannot call it up", "不能被其他条目触发")),
    f.check("prevent_recursion", t("It calls up no other entries", "不触发其他条目")),
    f.check("delay_until_recursion", t("Only other entries call it up", "只能被其他条目触发")),
    f.line("state_condition", t("Only while this holds in the story's state", "故事状态须满足"), {
      placeholder: 'state("story", "/health") < 3',
    }),
  ];
}

/** @param {Inputs} f */
function placing(f) {
  return [
    f.number("order", t("Priority", "优先级"), {
      min: -(2 ** 31),
      hint: t("When room is short, higher ones are kept.", "空间不够时，优先保留数值高的。"),
    }),
    f.check("ignore_budget", t("Keep it even when room is short", "空间不够时也保留")),
    f.choice("position", t("Place", "位置"), [
      ["before-character", t("Before the character", "角色之前")],
      ["after-character", t("After the character", "角色之后")],
      ["before-examples", t("Before the examples", "对话示例之前")],
      ["after-examples", t("After the examples", "对话示例之后")],
      ["above-note", t("Above the author's note", "作者注释之上")],
      ["below-note", t("Below the author's note", "作者注释之下")],
      ["at-depth", t("Among the messages", "消息之间")],
      ["outlet", t("An outlet, which is not sent", "输出口（不会发送）")],
    ]),
    sideBySide(
      f.number("depth", t("If among them, how far back", "在消息之间时，倒数第几条")),
      f.choice("role", t("And spoken by", "以谁的身份"), [
        ["system", t("The system", "系统")],
        ["user", t("You", "你")],
        ["assistant", t("The character", "角色")],
      ]),
    ),
  ];
}

/** @param {Inputs} f */
function timing(f) {
  return [
    f.number("probability", t("Chance, in percent", "概率（%）"), { max: 100, step: "any" }),
    f.check("use_probability", t("Roll that chance", "按概率触发")),
    sideBySide(
      f.number("sticky", t("Messages it stays for", "持续几条消息")),
      f.number("cooldown", t("Messages it then rests", "之后冷却几条消息")),
      f.number("delay", t("Not before message", "从第几条消息起")),
    ),
    sideBySide(
      f.line("group", t("Group, of which one is used", "分组（每组只用一个）")),
      f.number("group_weight", t("Weight in the group", "组内权重")),
    ),
    f.check("group_override", t("Wins in its group by priority", "在组内按优先级胜出")),
  ];
}
