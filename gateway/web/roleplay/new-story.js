/** Starting a story. Every field has an answer already, so one more click is enough. */
/** @import { Card } from "../protocol.js" */
/** @import { Choices } from "./story-fields.js" */
import { fill, h } from "../core/dom.js";
import { keptDraft } from "../core/drafts.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { settings } from "../core/team.js";
import { attempt, folded, sideBySide } from "../ui/controls.js";
import { storyText } from "../ui/markdown.js";
import { openForm } from "../ui/overlays.js";
import { note } from "../ui/text.js";
import { openFirstModel } from "./choosing-model.js";
import { Inputs } from "./inputs.js";
import {
  eachOnce,
  numbered,
  oneAsset,
  partAndModel,
  presetStylesAndBooks,
  readChoices,
} from "./story-fields.js";

const PLAYER = "rp.player";
/** What the host calls a player with no name, and a Human with none. */
const [NAMELESS_PLAYER, NAMELESS_HUMAN] = ["User", "Human"];

/** @typedef {{model?: string, mode?: string, name?: string, persona?: string | null, preset?: string, styles?: string[]}} Chosen */

const lastChosen = keptDraft("new-story", /** @type {Chosen} */ ({}));

/** For a preview. The host expands the macros that count. @param {string} text @param {string} char @param {string} [user] */
export const withNames = (text, char, user = t("you", "你")) =>
  text
    .replace(/\{\{char\}\}|<BOT>|<CHAR>/gi, () => char)
    .replace(/\{\{user\}\}|<USER>/gi, () => user);

/** As for the last story, where that still exists. @param {Choices} choices @param {string} [cardId] */
function firstAnswers(choices, cardId) {
  const last = lastChosen.now;
  /** @param {[string, string][]} offered @param {string} [wanted] */
  const still = (offered, wanted) => offered.find(([id]) => id === wanted)?.[0] ?? null;
  const { card, model, persona, preset, style } = choices;
  const human = settings.now.data?.human_name ?? "";
  return {
    model: still(model, last.model) ?? model[0][0],
    name: last.name || (human === NAMELESS_HUMAN ? "" : human),
    mode: last.mode ?? "adaptive",
    opening: 0,
    resources: {
      card: cardId ?? card[0]?.[0] ?? null,
      persona:
        last.persona === null ? null : (still(persona, last.persona) ?? persona[0]?.[0] ?? null),
      preset: still(preset, last.preset),
      writing_styles: (last.styles ?? []).filter((id) => still(style, id)),
      card_books: true,
    },
  };
}

/** A demo, or no persona, says nothing of what is wanted once there is a choice. @param {Choices} choices @param {any} answers */
function remember(choices, { model, mode, name, resources }) {
  lastChosen.set({
    ...{ mode, name, preset: resources.preset, styles: resources.writing_styles },
    model: choices.realModels.includes(model) ? model : undefined,
    persona: choices.persona.length ? resources.persona : undefined,
  });
}

/** @param {string} [cardId] Without one, the form offers all. @returns {Promise<void>} */
export async function openNewStory(cardId) {
  const choices = await readChoices();
  if (!choices.model.length) return openFirstModel(() => openNewStory(cardId));
  const f = new Inputs(firstAnswers(choices, cardId), (key) =>
    key === "resources.card" ? attempt(takeCard) : preview(),
  );
  const [openings, sample] = [h("div"), h("div", { class: "opening-sample", tabindex: 0 })];
  const name = f.line("name", t("Your name", "你的名字"), {
    maxlength: 200,
    placeholder: NAMELESS_PLAYER,
  });
  let [char, greetings] = ["", /** @type {string[]} */ ([])];

  const preview = () => {
    const {
      resources: { persona },
      opening,
    } = f.record;
    const user = choices.persona.find(([id]) => id === persona)?.[1] ?? f.record.name;
    name.hidden = !!persona;
    sample.hidden = !greetings[opening];
    fill(sample, storyText(withNames(greetings[opening] ?? "", char, user || NAMELESS_PLAYER)));
  };
  const takeCard = async () => {
    const asset_id = f.record.resources.card;
    const card = /** @type {Card | null} */ (
      asset_id && (await call("library.get", { asset_id })).content
    );
    if (asset_id !== f.record.resources.card) return;
    char = card?.nickname || card?.name || "";
    greetings = [card?.first_mes ?? "", ...(card?.alternate_greetings ?? [])].filter((text) =>
      text.trim(),
    );
    f.set("opening", 0);
    openings.hidden = !greetings.length;
    const none = t("None: I will begin", "不要开场白，由我开始");
    fill(
      openings,
      f.choice("opening", t("Opening", "开场白"), [...numbered(greetings.length), [-1, none]]),
    );
  };
  await takeCard();

  const action = async () => {
    const { model, mode, opening, name, resources } = f.record;
    const { card, persona } = resources;
    const { story } = await call("story.create", {
      profile: {
        ...{ model, mode, resources: eachOnce(resources) },
        title: card ? "" : t("Untitled story", "未命名的故事"),
        cast: [{ character_id: PLAYER, controller: "user", name: persona ? "" : name.trim() }],
        scene: opening < 0 ? { opening_source: "skip" } : { opening_index: opening },
      },
    });
    remember(choices, f.record);
    go(href(["stories", story.story_id]));
  };
  const title = cardId ? t(`A story with ${char}`, `与 ${char} 的故事`) : t("New story", "新故事");
  const more = folded(
    t("Preset, styles and world books", "预设、文风与世界书"),
    presetStylesAndBooks(f, choices),
  );
  more.open = !!f.record.resources.preset || f.record.resources.writing_styles.length > 0;
  const parts = t(
    "To play, say what your character does. To direct, say what should happen.",
    "扮演：写下你的角色做了什么。导演：写下故事该怎样发展。",
  );
  const dialog = openForm(
    { title, submit: t("Start", "开始"), action },
    !cardId && choices.card.length > 0 && oneAsset(f, choices, "card", t("Character", "角色卡")),
    openings,
    sample,
    sideBySide(
      choices.persona.length > 0 &&
        oneAsset(f, choices, "persona", t("Persona", "人设"), t("Just a name", "只用名字")),
      name,
    ),
    partAndModel(f, choices),
    note(parts),
    [choices.preset, choices.style, choices.book].some((some) => some.length) && more,
  );
  /** @type {HTMLElement} */ (dialog.querySelector(".primary")).focus();
}
