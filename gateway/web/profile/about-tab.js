/** Who a bot is, and whether it runs. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot } from "../protocol.js" */
import { avatarChoice } from "../avatars/avatar-choice.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { call } from "../core/rpc.js";
import { bots } from "../core/team.js";
import { button, field, form } from "../ui/controls.js";
import { describeOutage, tryNow } from "../ui/outage.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { isResumable, remedies, whyPaused } from "../ui/pauses.js";
import { toast } from "../ui/toast.js";
import { storedText, unsaved } from "./stored-text.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function aboutTab(life, bot) {
  const status = h("div");
  bot.watch(life, (now) => patch(status, pausing(now)));
  const reset = h(
    "div",
    { class: "setting" },
    h(
      "p",
      { class: "muted" },
      t("Start afresh, if it is confused or stuck.", "它思路混乱或卡住时，可以让它重新开始。"),
    ),
    button(t("Reset…", "重置…"), () => confirmReset(bot.now)),
  );
  return [
    avatarChoice({ id: bot.now.bot_id }),
    identityForm(life, bot),
    section(t("Running", "运行"), null, status, reset),
  ];
}

/** @param {AbortSignal} life @param {Value<Bot>} bot */
function identityForm(life, bot) {
  const { bot_id } = bot.now;
  const name = h("input", { required: true, autocomplete: "off", dir: "auto" });
  const description = h("input", { autocomplete: "off", dir: "auto" });
  const persona = h("textarea", { rows: 9, dir: "auto" });
  const newName = storedText(life, `${bot_id} name`, name, bot, (now) => now.name);
  const newDescription = storedText(
    life,
    `${bot_id} description`,
    description,
    bot,
    (now) => now.description,
  );
  const newPersona = storedText(life, `${bot_id} persona`, persona, bot, (now) => now.persona);
  const typed = [newName, newDescription, newPersona];
  const save = async () => {
    const sent = typed.map((edit) => edit.now);
    const edits = {
      name: newName.now?.trim(),
      description: newDescription.now?.trim(),
      persona: newPersona.now ?? undefined,
    };
    await call("bot.update", { bot_id, ...edits });
    await bots.reload();
    for (const [at, edit] of typed.entries()) if (edit.now === sent[at]) edit.set(null);
    toast(t("Saved. It applies from the bot's next step.", "已保存，从 Bot 的下一步起生效。"));
  };
  const refresh = async () => {
    await call("bot.refresh_persona", { bot_id });
    await bots.reload();
    toast(
      newPersona.now === null
        ? t("The persona was read from PERSONA.md.", "已从 PERSONA.md 读取人设。")
        : t(
            "PERSONA.md was read. Your unsaved edit is still here.",
            "已读取 PERSONA.md，你未保存的修改仍在。",
          ),
    );
  };
  const beside = [
    ...unsaved(life, ...typed),
    button(t("Read PERSONA.md again", "重新读取 PERSONA.md"), refresh, { class: "quiet" }),
  ];
  return form(
    { submit: t("Save", "保存"), action: save, beside },
    field(t("Name", "名字"), name),
    field(
      t("What it is for", "职责"),
      description,
      t("Other bots read this to know whom to ask.", "其他 Bot 据此知道该找谁。"),
    ),
    field(
      t("Persona", "人设"),
      persona,
      t(
        "Who it is and how it should behave. It is kept in the bot's Memory as PERSONA.md. After an edit of that file, read it again.",
        "它是谁，应当怎样行事。保存在它记忆中的 PERSONA.md 里；直接改过这个文件后，请重新读取。",
      ),
    ),
  );
}

/** @param {Bot} bot */
function pausing({ bot_id, paused, outage }) {
  const words = paused
    ? whyPaused(paused)
    : t(
        "A pause halts it and its Assignments at once. What you send it is kept.",
        "暂停会立即停下它和它的任务，发给它的消息都会保留。",
      );
  const toggle = paused
    ? button(t("Resume", "恢复"), () => call("bot.resume", { bot_id }), { class: "primary" })
    : button(t("Pause", "暂停"), () => call("bot.pause", { bot_id }));
  const controls = paused && !isResumable(paused) ? remedies(bot_id, paused) : toggle;
  return h(
    "div",
    { class: "stack" },
    outage &&
      h(
        "div",
        { class: "setting" },
        h("p", {}, describeOutage(outage)),
        !outage.calling && tryNow(bot_id, outage),
      ),
    h("div", { class: "setting" }, h("p", { class: "muted" }, words), controls),
  );
}

/** @param {Bot} bot */
function confirmReset({ bot_id, name }) {
  const action = async () => {
    await call("bot.reset", { bot_id });
    toast(t(`${name} starts afresh.`, `${name} 已重新开始。`));
  };
  const effect = t(
    "It forgets the thread of its conversations, and that cannot be undone. Its Memory, your chat history and its Assignments stay.",
    "它会忘掉当前对话的上下文，且无法撤销。它的记忆、聊天记录和任务都会保留。",
  );
  const title = t(`Reset ${name}?`, `重置 ${name}？`);
  confirm(title, effect, t("Reset", "重置"), action);
}
