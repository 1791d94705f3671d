/** How one story is set up. A change applies from the next reply. */
/** @import { StoryDetail, StorySlot } from "../protocol.js" */
/** @import { Inputs } from "./inputs.js" */
/** @import { Choices } from "./story-fields.js" */
/** @import { StoryView } from "./story-view.js" */
import { randomId } from "../chat/unsent.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call, Refusal } from "../core/rpc.js";
import { folded, sideBySide } from "../ui/controls.js";
import { editor } from "./editor.js";
import {
  eachOnce,
  numbered,
  oneAsset,
  partAndModel,
  presetStylesAndBooks,
  readChoices,
} from "./story-fields.js";

/** @typedef {StoryDetail & {choices: Choices}} Read */

/** @type {Record<StorySlot, string>} */
export const SLOTS = {
  "preset-top": t("Preset, first part", "预设（前）"),
  card: t("Character", "角色卡"),
  persona: t("Persona", "人设"),
  "world-lore": t("Lore of the world", "世界设定"),
  "character-lore": t("Lore of the character", "角色设定"),
  summary: t("Summary of older messages", "较早消息的摘要"),
  history: t("The story so far", "之前的故事"),
  state: t("State", "状态"),
  styles: t("Writing styles", "文风"),
  "rule-lore": t("Lore to keep in mind", "重要设定"),
  input: t("Your message", "你的消息"),
  "preset-bottom": t("Preset, last part", "预设（后）"),
};
const ALWAYS = ["summary", "history", "input"];

/** @type {(view: StoryView) => HTMLElement} */
export const settingsTab = component("story-settings", (self, life, { storyId, detail }) => {
  const source = new Resource(life, () => read(storyId), ["library", "models"]);
  detail.watch(life, () => source.now.data && source.reload());
  const form = editor(life, {
    key: `${storyId}/settings`,
    source,
    recordOf: ({ profile }) => profile,
    fields,
    save: (profile, { story }) =>
      call("story.configure", {
        story_id: storyId,
        expected_revision: story.profile_revision,
        profile: settled(profile),
      }),
  });
  fill(self, form);
});

/** @param {string} story_id @returns {Promise<Read>} */
async function read(story_id) {
  const [detail, choices] = await Promise.all([call("story.get", { story_id }), readChoices()]);
  return { ...detail, choices };
}

/** Fills in what the form does not ask: the player is whom the Human plays. @param {any} profile */
function settled(profile) {
  const { cast, mode, resources } = profile;
  const mine = cast.filter((/** @type {any} */ member) => member.controller === "user");
  if (mode !== "director" && mine.length !== 1) {
    const text = t(
      "You must play exactly one of the cast, unless you only direct.",
      "除非选择“只导演”，你必须恰好扮演一位登场人物。",
    );
    throw new Refusal("mistyped", text);
  }
  return {
    ...profile,
    player_character_id: mine[0]?.character_id ?? null,
    resources: eachOnce(resources),
  };
}

/** @param {Inputs} f @param {Read} read */
function fields(f, read) {
  const { choices } = read;
  return [
    f.line("title", t("Title", "标题"), { maxlength: 200 }),
    partAndModel(f, choices),
    sideBySide(
      oneAsset(f, choices, "card", t("Character", "角色卡")),
      oneAsset(f, choices, "persona", t("Persona", "人设")),
    ),
    ...presetStylesAndBooks(f, choices),
    folded(t("Cast", "登场人物"), cast(f)),
    folded(t("Opening", "开场白"), opening(f, read)),
    folded(t("Advanced", "高级"), advanced(f)),
  ];
}

/** @param {Inputs} f */
function cast(f) {
  return f.list("cast", t("Who takes part", "谁会登场"), {
    hint: t("The character of the card is always there.", "角色卡上的角色始终在场。"),
    add: t("Add someone", "添加人物"),
    fresh: () => ({ character_id: randomId(), name: "", controller: "agent" }),
    row: (row) => [
      row.line("item.name", t("Name", "名字"), {
        maxlength: 200,
        required: row.record.item.controller === "agent",
      }),
      row.choice("item.controller", t("Played by", "由谁扮演"), [
        ["user", t("Me", "我")],
        ["agent", t("The model", "模型")],
      ]),
    ],
  });
}

/** @param {Inputs} f @param {Read} read */
function opening(f, { opening_locked, greetings }) {
  const begun = t(
    "The story has begun. To change its opening, edit the first message.",
    "故事已经开始。要修改开场白，请编辑第一条消息。",
  );
  if (opening_locked) return h("p", { class: "muted" }, begun);
  return [
    f.choice("scene.opening_source", t("Begin with", "如何开场"), [
      ["card", t("An opening of the character's", "角色卡的开场白")],
      ["custom", t("My own opening", "我自己写的开场白")],
      ["skip", t("My first message", "直接从我的消息开始")],
    ]),
    greetings > 1 &&
      f.choice("scene.opening_index", t("Which one", "用哪一个"), numbered(greetings)),
    f.text("scene.opening_text", t("My own opening", "我自己写的开场白")),
  ];
}

/** @param {Inputs} f */
function advanced(f) {
  const slots = Object.entries(SLOTS);
  return [
    f.choice(
      "execution_mode",
      t("The model may", "模型可以"),
      [
        ["chat", t("Only write (chat)", "只写故事（对话）")],
        ["agent", t("Also edit the library (agent)", "还能修改资料库（智能体）")],
      ],
      {
        hint: t(
          "As an agent it can change this story's character and books for every story. A reply that did so cannot be regenerated.",
          "智能体可以修改这个故事用到的角色卡和世界书，改动对所有故事生效。做过这类改动的回复不能重新生成。",
        ),
      },
    ),
    f.number("lore.scan_depth", t("Messages to search for keywords", "在最近几条消息里找关键词"), {
      max: 1000,
    }),
    f.number("lore.budget_percent", t("Room for lore, in percent", "留给设定的空间（%）"), {
      max: 50,
    }),
    f.check("lore.recursive", t("Lore can call up lore", "条目可互相触发")),
    f.list("layout", t("Layout", "编排"), {
      hint: t("What the model reads, in order.", "模型读到的内容及其顺序。"),
      row: (row) => h("p", {}, SLOTS[/** @type {StorySlot} */ (row.record.item)]),
      add: t("Put a part back", "加回一项"),
      fresh: (items) => slots.find(([slot]) => !items.includes(slot))?.[0],
      stays: (slot) => ALWAYS.includes(slot),
    }),
  ];
}
