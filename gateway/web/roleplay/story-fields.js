/** What both a new story and a story's settings ask. */
/** @import { Inputs } from "./inputs.js" */
/** @import { Kind } from "./library/kinds.js" */
import { t } from "../core/language.js";
import { sideBySide } from "../ui/controls.js";
import { readModels } from "./choosing-model.js";
import { choicesOf, EVERY_KIND, KINDS } from "./library/kinds.js";

/** @typedef {Record<Kind | "model", [string, string][]> & {realModels: string[]}} Choices */

/** @returns {Promise<Choices>} */
export async function readChoices() {
  const [models, ...assets] = await Promise.all([readModels(), ...EVERY_KIND.map(choicesOf)]);
  const byKind = Object.fromEntries(EVERY_KIND.map((kind, index) => [kind, assets[index]]));
  return /** @type {Choices} */ ({ ...byKind, model: models.choices, realModels: models.real });
}

/** @param {Inputs} f @param {Choices} choices */
export const partAndModel = (f, choices) =>
  sideBySide(
    f.choice("mode", t("Your part", "你的玩法"), [
      ["adaptive", t("Play or direct", "扮演或导演")],
      ["actor", t("Only play", "只扮演")],
      ["director", t("Only direct", "只导演")],
    ]),
    f.choice("model", t("Model", "模型"), choices.model),
  );

/** @param {Inputs} f @param {Choices} choices @param {Kind} kind @param {string} label @param {string} [none] */
export const oneAsset = (f, choices, kind, label, none = t("None", "无")) =>
  f.choice(`resources.${kind}`, label, [[null, none], ...choices[kind]]);

/** @param {Inputs} f @param {Choices} choices */
export function presetStylesAndBooks(f, choices) {
  /** @param {string} key @param {Kind} kind @param {string} name @param {string} add */
  const several = (key, kind, name, add) =>
    f.list(`resources.${key}`, KINDS[kind].many, {
      row: (row, number) => row.choice("item", `${name} ${number}`, choices[kind]),
      add,
      fresh: (items) => choices[kind].find(([id]) => !items.includes(id))?.[0],
      hint: choices[kind].length ? "" : KINDS[kind].none,
    });
  return [
    oneAsset(f, choices, "preset", t("Preset", "预设")),
    several("writing_styles", "style", t("Style", "文风"), t("Add a writing style", "添加文风")),
    several("lorebooks", "book", t("World book", "世界书"), t("Add a world book", "添加世界书")),
    f.check(
      "resources.card_books",
      t("Use the character's own world books", "使用角色卡关联的世界书"),
    ),
  ];
}

/** Two rows of a list may have come to name the same asset. @param {any} resources */
export const eachOnce = (resources) => ({
  ...resources,
  lorebooks: [...new Set(resources.lorebooks)],
  writing_styles: [...new Set(resources.writing_styles)],
});

/** @param {number} count @returns {[number, string][]} */
export const numbered = (count) =>
  Array.from({ length: count }, (_, at) => [
    at,
    count > 1
      ? t(`Opening ${at + 1} of ${count}`, `开场白 ${at + 1} / ${count}`)
      : t("The character's own", "角色卡的开场白"),
  ]);
