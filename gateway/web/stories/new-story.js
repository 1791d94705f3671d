/** Starting a story. Every field has an answer already, so one more click is enough. */
/** @import { Card } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { settings } from "../core/team.js";
import { preference } from "../core/value.js";
import { attempt } from "../ui/controls.js";
import { markdown } from "../ui/markdown.js";
import { openDialog, openForm } from "../ui/overlays.js";
import { empty } from "../ui/states.js";
import { modelLabel } from "../welcome/bot-form.js";
import { abreast, Inputs } from "./inputs.js";
import { choicesOf } from "./library/kinds.js";

const PLAYER = "rp.player";

/** @type {[string, string][]} */
export const MODES = [
  ["adaptive", t("Play or direct", "扮演或导演")],
  ["actor", t("Only play", "只扮演")],
  ["director", t("Only direct", "只导演")],
];

const lastChosen = preference("new-story", { model: "", persona: "", mode: "adaptive", name: "" });

/** For a preview. The host expands the macros that count. @param {string} text @param {string} char @param {string} [user] */
export const withNames = (text, char, user = t("you", "你")) =>
  text
    .replace(/\{\{char\}\}|<BOT>|<CHAR>/gi, () => char)
    .replace(/\{\{user\}\}|<USER>/gi, () => user);

/** The demo comes last. @returns {Promise<[string, string][]>} */
export async function modelChoices() {
  const { models } = await call("model.list", {});
  models.sort((a, b) => Number(a.api === "demo") - Number(b.api === "demo"));
  return models.map((model) => [model.name, modelLabel(model)]);
}

export function openNoModel() {
  const add = t("Add a model", "添加模型");
  openDialog(add, () =>
    empty(
      t("There is no model to write with yet.", "还没有可用来写作的模型。"),
      t("Add one, and then come back here.", "先添加一个，再回到这里。"),
      h("a", { class: "button primary", href: href(["settings", "models"]) }, add),
    ),
  );
}

/** @param {string} [cardId] Without one, the form offers all. */
export async function openNewStory(cardId) {
  const [models, personas, cards] = await Promise.all([
    modelChoices(),
    choicesOf("persona"),
    cardId ? [] : choicesOf("card"),
  ]);
  if (!models.length) return openNoModel();
  const last = lastChosen.now;
  /** @param {[string, string][]} choices @param {string} wanted */
  const still = (choices, wanted) => choices.find(([id]) => id === wanted)?.[0];
  const start = {
    card: cardId ?? cards[0]?.[0] ?? null,
    model: still(models, last.model) ?? models[0][0],
    persona: still(personas, last.persona) ?? null,
    name: last.name || (settings.now.data?.human_name ?? ""),
    mode: last.mode,
    opening: 0,
  };
  const f = new Inputs(start, (key) => (key === "card" ? attempt(takeCard) : preview()));
  const [openings, sample] = [h("div"), h("div", { class: "opening-sample", tabindex: 0 })];
  const name = f.line("name", t("Your name", "你的名字"), { maxlength: 200 });
  let [char, greetings] = ["", /** @type {string[]} */ ([])];

  const preview = () => {
    const { persona, opening } = f.record;
    const user = personas.find(([id]) => id === persona)?.[1] ?? f.record.name;
    name.hidden = !!persona;
    sample.hidden = !greetings[opening];
    fill(sample, markdown(withNames(greetings[opening] ?? "", char, user || undefined)));
  };
  const takeCard = async () => {
    const asset_id = f.record.card;
    const card = /** @type {Card | null} */ (
      asset_id && (await call("library.get", { asset_id })).content
    );
    if (asset_id !== f.record.card) return;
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
    const { card, model, persona, mode, opening, name } = f.record;
    const { story } = await call("story.create", {
      profile: {
        ...{ model, mode, resources: { card, persona } },
        title: card ? "" : t("Untitled story", "未命名的故事"),
        cast: [{ character_id: PLAYER, controller: "user", name: persona ? "" : name.trim() }],
        scene: opening < 0 ? { opening_source: "skip" } : { opening_index: opening },
      },
    });
    lastChosen.set({ model, persona, mode, name });
    go(href(["stories", story.story_id]));
  };
  const title = cardId ? t(`A story with ${char}`, `与 ${char} 的故事`) : t("New story", "新故事");
  const [nobody, myself] = [t("None", "无"), t("Just a name", "只用名字")];
  const parts = t(
    "To play, say what your character does. To direct, say what should happen.",
    "扮演：写下你的角色做了什么。导演：写下故事该怎样发展。",
  );
  const dialog = openForm(
    { title, submit: t("Start", "开始"), action },
    cards.length > 0 && f.choice("card", t("Character", "角色卡"), [...cards, [null, nobody]]),
    openings,
    sample,
    abreast(
      personas.length > 0 &&
        f.choice("persona", t("Persona", "人设"), [[null, myself], ...personas]),
      name,
    ),
    abreast(
      f.choice("mode", t("Your part", "你的玩法"), MODES),
      f.choice("model", t("Model", "模型"), models),
    ),
    h("p", { class: "muted small" }, parts),
  );
  /** @type {HTMLElement} */ (dialog.querySelector(".primary")).focus();
}

/** @param {number} count @returns {[number, string][]} */
export const numbered = (count) =>
  Array.from({ length: count }, (_, at) => [
    at,
    count > 1
      ? t(`Opening ${at + 1} of ${count}`, `开场白 ${at + 1} / ${count}`)
      : t("The character's own", "角色卡的开场白"),
  ]);
