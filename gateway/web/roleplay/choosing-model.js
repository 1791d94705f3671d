/** The models that can write, and adding the first without leaving the page. */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { openDialog } from "../ui/overlays.js";
import { modelLabel } from "../welcome/bot-form.js";

/** Only `real` ones are worth remembering. */
export async function readModels() {
  const { models } = await call("model.list", {});
  const real = models.filter((model) => model.api !== "demo");
  /** @type {[string, string][]} */
  const choices = models.map((each) => [each.name, modelLabel(each)]);
  return { choices, real: real.map((model) => model.name) };
}

/** @param {() => unknown} goOn What was asked for, which needed a model. */
export async function openFirstModel(goOn) {
  const [{ modelForm }, { presets }] = await Promise.all([
    import("../settings/model-form.js"),
    call("model.presets", {}),
  ]);
  const why = t(
    "A model writes the replies. Pick a service or your own server.",
    "回复由模型来写。请选择一项服务，或你自己的服务器。",
  );
  /** @param {() => void} close */
  const content = (close) => {
    const saved = () => {
      close();
      return goOn();
    };
    const form = modelForm(presets, { submit: t("Continue", "继续"), saved });
    return h("div", { class: "stack" }, h("p", { class: "muted" }, why), form);
  };
  openDialog(t("Add a model first", "先添加一个模型"), content, { wide: true });
}
