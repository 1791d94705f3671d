/** Creating a bot, in the first run and in "New bot" alike. */
/** @import { Child } from "../core/dom.js" */
/** @import { Model } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { models } from "../core/models.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots, roster } from "../core/team.js";
import { button, field, form, select } from "../ui/controls.js";
import { openDialog } from "../ui/overlays.js";

/**
 * It ends in the new bot's chat.
 * @param {Model[]} choices
 * @param {{name?: string, model?: string | null, beside?: Child}} [start]
 */
export function botForm(choices, start = {}) {
  const name = h("input", {
    value: start.name,
    required: true,
    maxlength: 80,
    autocomplete: "off",
  });
  const persona = h("textarea", {
    rows: 4,
    placeholder: t(
      "You are a careful researcher. Answer briefly, and say when you are unsure.",
      "你是一位严谨的研究员。回答要简洁，没把握时直说。",
    ),
  });
  const description = h("input", { autocomplete: "off" });
  const real = choices.find((each) => each.api !== "demo");
  const model = select(
    choices.map((each) => [each.name, modelLabel(each)]),
    start.model ?? real?.name,
  );
  const create = async () => {
    const created = await call("bot.create", {
      name: name.value.trim(),
      model: model.value,
      persona: persona.value,
      description: description.value.trim(),
    });
    await Promise.all([bots.reload(), roster.reload()]);
    go(href(["channel", created.dm_channel_id]));
  };
  return form(
    { submit: t("Create bot", "创建 Bot"), action: create, beside: start.beside },
    field(t("Name", "名字"), name),
    field(
      t("Persona", "人设"),
      persona,
      t("Optional. Who it is and how it should behave.", "选填。它是谁，应当怎样行事。"),
    ),
    field(
      t("What it is for", "职责"),
      description,
      t("Optional. Other bots read this to know whom to ask.", "选填。其他 Bot 据此知道该找谁。"),
    ),
    field(t("Model", "模型"), model),
  );
}

/** With no model yet, the first run is the way to a bot. */
export async function openNewBot() {
  await models.reload();
  const { data, error } = models.now;
  if (!data) throw error;
  if (!data.length) return go(href(["welcome"]));
  openDialog(t("New bot", "新建 Bot"), (close) =>
    botForm(data, { beside: button(t("Cancel", "取消"), close) }),
  );
}

/** @param {Model} model */
export function modelLabel({ name, api, model }) {
  if (api === "demo") return t(`${name} (scripted, not an AI)`, `${name}（脚本演示，不是 AI）`);
  return name === model ? name : `${name} (${model})`;
}
