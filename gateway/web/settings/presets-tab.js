/** @import { ModelPreset } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { modelPresets, models } from "../core/models.js";
import { call, Refusal } from "../core/rpc.js";
import { button, field, iconButton } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { planEditor, presetRow } from "../ui/plan-editor.js";
import { empty } from "../ui/states.js";

/** @param {AbortSignal} life */
export function presetsTab(life) {
  const none = empty(
    t("No presets yet", "还没有预设"),
    t(
      "Make one to give several bots the same models, such as a quick one for talking and a strong one for work.",
      "创建预设，就能让多个 Bot 使用同一组模型，例如对话用快的、任务用强的。",
    ),
  );
  return section(
    t("Model Presets", "模型预设"),
    t(
      "Apply one in a bot's profile. The bot takes a copy, so later edits here do not change it.",
      "在 Bot 的资料页套用预设。Bot 得到的是副本，之后在这里修改不会影响它。",
    ),
    liveList(life, modelPresets, {
      label: t("Model Presets", "模型预设"),
      look: "list items",
      rows: (all) => all,
      keyOf: (preset) => preset.name,
      build: presetItem,
      none,
    }),
    h(
      "div",
      {},
      button(t("New preset", "新建预设"), () => openPreset(), { class: "primary" }),
    ),
  );
}

/** @param {ModelPreset} preset */
function presetItem(preset) {
  const { name } = preset;
  const remove = () =>
    confirm(
      t(`Remove ${name}?`, `删除 ${name}？`),
      t("Bots that took a copy keep it.", "已套用它的 Bot 不受影响。"),
      t("Remove", "删除"),
      () => call("model_preset.remove", { name }),
    );
  return presetRow(
    preset,
    button(t("Edit", "编辑"), () => openPreset(preset), {
      "aria-label": t(`Edit ${name}`, `编辑 ${name}`),
    }),
    iconButton("trash", t(`Remove ${name}`, `删除 ${name}`), remove),
  );
}

/** @param {ModelPreset} [existing] */
async function openPreset(existing) {
  await models.reload();
  if (!models.now.data?.length) {
    throw models.now.error ?? new Refusal("no-model", t("Add a model first.", "请先添加模型。"));
  }
  const editor = planEditor(models.now.data, existing?.plan);
  const input = h("input", { required: true, maxlength: 80, autocomplete: "off" });
  const action = () => {
    const name = existing?.name ?? input.value.trim();
    if (!existing && modelPresets.now.data?.some((preset) => preset.name === name)) {
      const taken = t(`There is already a preset called ${name}.`, `已经有名为“${name}”的预设。`);
      throw new Refusal("mistyped", taken);
    }
    return call("model_preset.set", { name, plan: editor.read() });
  };
  const title = existing
    ? t(`Edit ${existing.name}`, `编辑 ${existing.name}`)
    : t("New preset", "新建预设");
  openForm(
    { title, submit: t("Save", "保存"), action },
    !existing && field(t("Name", "名称"), input),
    editor.element,
  );
}
