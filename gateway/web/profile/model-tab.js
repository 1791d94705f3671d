/** A bot's Model Plan, edited here or copied from a preset. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot, ModelPreset } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { modelPresets, models } from "../core/models.js";
import { Resource } from "../core/resource.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { button, form } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { section } from "../ui/page.js";
import { planEditor, presetRow } from "../ui/plan-editor.js";
import { shown } from "../ui/states.js";
import { toast } from "../ui/toast.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function modelTab(life, bot) {
  const { bot_id } = bot.now;
  const load = async () => {
    const [plan] = await Promise.all([call("plan.get", { bot_id }), models.reload()]);
    if (!models.now.data) throw models.now.error;
    return { plan, choices: models.now.data };
  };
  const stored = new Resource(life, load, ["bots", "models"]);
  const fields = h("div");
  /** @type {ReturnType<typeof planEditor> | undefined} */
  let editor;
  let unedited = "";

  const draw = () => {
    if (!stored.now.data) return;
    editor = planEditor(stored.now.data.choices, stored.now.data.plan);
    unedited = JSON.stringify(editor.read());
    fill(fields, editor.element);
  };
  /** @param {{plan?: import("../protocol.js").Plan, preset?: string}} choice */
  const apply = async (choice) => {
    await call("plan.set", { bot_id, ...choice });
    await stored.reload();
    if (choice.preset) draw();
    else unedited = JSON.stringify(choice.plan);
    toast(
      t("Saved. Running Assignments keep their model.", "已保存。进行中的任务仍沿用原来的模型。"),
    );
  };
  const beside = h(
    "a",
    { class: "button quiet", href: href(["settings", "models"]) },
    t("Models and keys", "模型与密钥"),
  );
  const editing = form(
    { submit: t("Save", "保存"), action: () => apply({ plan: editor?.read() }), beside },
    fields,
  );
  const follow = () => {
    if (!editor || JSON.stringify(editor.read()) === unedited) draw();
    return editing;
  };
  return [
    section(t("Model Plan", "模型方案"), null, shown(life, stored, follow)),
    presets(life, (preset) => apply({ preset })),
  ];
}

/** @param {AbortSignal} life @param {(name: string) => unknown} apply */
function presets(life, apply) {
  /** @param {ModelPreset} preset */
  const row = ({ name, plan }) =>
    presetRow(
      { name, plan },
      button(t("Apply", "套用"), () => apply(name), {
        "aria-label": t(`Apply ${name}`, `套用 ${name}`),
      }),
    );
  return section(
    t("Model Presets", "模型预设"),
    t("The bot takes a copy, in place of the plan above.", "Bot 会得到一份副本，替换上面的方案。"),
    liveList(life, modelPresets, {
      label: t("Model Presets", "模型预设"),
      look: "list",
      rows: (all) => all,
      keyOf: (preset) => preset.name,
      build: row,
      none: t("There are no presets yet.", "还没有预设。"),
    }),
    h("p", {}, h("a", { href: href(["settings", "presets"]) }, t("Edit the presets", "管理预设"))),
  );
}
