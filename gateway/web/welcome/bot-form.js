/** Creating a bot, in the first run and in "New bot" alike. */
/** @import { Child } from "../core/dom.js" */
/** @import { Model } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { models } from "../core/models.js";
import { go, href } from "../core/route.js";
import { call, Refusal } from "../core/rpc.js";
import { bots, roster } from "../core/team.js";
import { button, field, folded, form, select } from "../ui/controls.js";
import { openDialog } from "../ui/overlays.js";
import { VERBATIM } from "../ui/typing.js";

/**
 * @typedef {object} Start
 * @property {string} [name]
 * @property {string | null} [model]
 * @property {Child} [beside]
 * @property {{url: string, commit: string, notice: Child}} [from] A commit that was shown.
 */

/**
 * It ends in the new bot's chat.
 * @param {Model[]} choices
 * @param {Start} [start]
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
  const personaField = field(
    t("Persona", "人设"),
    persona,
    t("Optional. Who it is and how it should behave.", "选填。它是谁，应当怎样行事。"),
  );
  const oninput = () => {
    personaField.hidden = !!url.value.trim();
  };
  const url = h("input", { ...VERBATIM, placeholder: "https://example.com/ada.git", oninput });
  /** @param {AbortSignal} wanted */
  const create = async (wanted) => {
    const bot = {
      name: name.value.trim(),
      model: model.value,
      description: description.value.trim(),
    };
    const memory_url = start.from?.url ?? url.value.trim();
    const created = await (memory_url
      ? call("bot.clone", { ...bot, memory_url, commit: start.from?.commit }, wanted).catch(
          reworded,
        )
      : call("bot.create", { ...bot, persona: persona.value }));
    await Promise.all([bots.reload(), roster.reload()]);
    go(href(["channel", created.dm_channel_id]));
  };
  return form(
    { submit: t("Create bot", "创建 Bot"), action: create, beside: start.beside },
    start.from?.notice,
    field(t("Name", "名字"), name),
    !start.from && personaField,
    field(
      t("What it is for", "职责"),
      description,
      t("Optional. Other bots read this to know whom to ask.", "选填。其他 Bot 据此知道该找谁。"),
    ),
    field(t("Model", "模型"), model),
    !start.from &&
      folded(
        t("Start from a Git repository", "从 Git 仓库创建"),
        field(
          t("Git URL", "Git 地址"),
          url,
          t(
            "Its files become the Memory, and its PERSONA.md the persona. A private one uses the Git sign-in that the host's machine has.",
            "仓库里的文件会成为记忆，其中的 PERSONA.md 会成为人设。私有仓库使用主机上已有的 Git 凭据。",
          ),
        ),
      ),
  );
}

/** The host's advice for these is for a terminal. @param {unknown} error @returns {never} */
function reworded(error) {
  const said = {
    "remote-failed": t(
      "The repository could not be fetched, so no bot was made. Check the address, and that the host can reach it.",
      "无法获取这个仓库，因此没有创建 Bot。请检查地址，并确认主机能访问它。",
    ),
    "remote-denied": t(
      "The host's machine is not signed in to that repository, so no bot was made.",
      "主机没有这个仓库的凭据，因此没有创建 Bot。",
    ),
  }[error instanceof Refusal ? error.code : ""];
  throw said ? new Refusal("not-cloned", said) : error;
}

/** With no model yet, the first run is the way to a bot. @param {Start} [start] */
export async function openNewBot(start) {
  await models.reload();
  const { data, error } = models.now;
  if (!data) throw error;
  if (!data.length) return go(href(["welcome"]));
  openDialog(t("New bot", "新建 Bot"), (close) =>
    botForm(data, { ...start, beside: button(t("Cancel", "取消"), close) }),
  );
}

/** @param {Model} model */
export function modelLabel({ name, api, model }) {
  if (api === "demo") return t(`${name} (scripted, not an AI)`, `${name}（脚本演示，不是 AI）`);
  return name === model ? name : `${name} (${model})`;
}
