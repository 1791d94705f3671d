/** The fields of a Model Plan: one model for talking, and those that its work may use. */
/** @import { Model, Plan, Route } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { button, field, iconButton, select } from "./controls.js";

const MAX_ROUTES = 20;
const USUAL_EFFORTS = ["low", "medium", "high"];

let editors = 0;

/**
 * Put `element` in a form, and call `read` on submit.
 * @param {Model[]} models At least one.
 * @param {Plan} [plan]
 * @returns {{element: HTMLElement, read: () => Plan}}
 */
export function planEditor(models, plan = { orchestrator: { model: models[0].name } }) {
  const suggested = USUAL_EFFORTS.map((value) => h("option", { value }));
  const efforts = h("datalist", { id: `efforts-${++editors}` }, suggested);
  const names = models.map((model) => model.name);
  const talk = routeFields(names, plan.orchestrator, efforts.id);
  /** @type {Set<ReturnType<typeof routeFields>>} */
  const work = new Set();
  const list = h("div", { class: "stack" });
  const add = button(t("Allow a model", "添加可用模型"), () =>
    allow({ model: talk.read().model }).querySelector("select")?.focus(),
  );

  /** @param {Route} route */
  function allow(route) {
    const fields = routeFields(names, route, efforts.id);
    const remove = () => {
      work.delete(fields);
      fields.element.remove();
      add.disabled = false;
      add.focus();
    };
    fields.element.append(iconButton("trash", t("Remove this model", "移除这个模型"), remove));
    work.add(fields);
    add.disabled = work.size >= MAX_ROUTES;
    return list.appendChild(fields.element);
  }

  for (const route of plan.assignments ?? []) allow(route);
  const workHint = t(
    "The first is the usual one, and the bot may pick another. With none, work uses the model above.",
    "默认使用第一个，Bot 也可以选用其他的。不添加则沿用上面的模型。",
  );
  const element = h(
    "div",
    { class: "stack plan-editor" },
    h("fieldset", { class: "stack" }, h("legend", {}, t("For talking", "用于对话")), talk.element),
    h(
      "fieldset",
      { class: "stack" },
      h("legend", {}, t("For Assignments", "用于任务")),
      h("p", { class: "muted small" }, workHint),
      list,
      h("div", {}, add),
    ),
    efforts,
  );
  const read = () => ({ orchestrator: talk.read(), assignments: [...work].map((r) => r.read()) });
  return { element, read };
}

/** A plan in one line. @param {Plan} plan */
function describePlan({ orchestrator, assignments = [] }) {
  /** @param {Route} route */
  const named = ({ model, effort }) => (effort ? `${model} (${effort})` : model);
  const [talk, work] = [named(orchestrator), assignments.map(named).join(t(", ", "、"))];
  return work
    ? t(`Talks with ${talk}; works with ${work}`, `对话用 ${talk}；任务用 ${work}`)
    : t(`Talks and works with ${talk}`, `对话和任务都用 ${talk}`);
}

/** @param {string[]} names @param {Route} route @param {string} suggestions */
function routeFields(names, route, suggestions) {
  const gone = t(`${route.model} (removed)`, `${route.model}（已删除）`);
  const model = select(
    [...new Set([...names, route.model])].map((name) => [name, names.includes(name) ? name : gone]),
    route.model,
  );
  const effort = h("input", {
    value: route.effort,
    list: suggestions,
    maxlength: 80,
    placeholder: t("As the model is set", "沿用模型设置"),
  });
  const element = h(
    "div",
    { class: "route" },
    field(t("Model", "模型"), model),
    field(t("Reasoning effort", "推理强度"), effort),
  );
  return { element, read: () => ({ model: model.value, effort: effort.value.trim() || null }) };
}

/** @param {{name: string, plan: Plan}} preset @param {Element[]} actions */
export function presetRow({ name, plan }, ...actions) {
  const summary = h("p", { class: "muted small" }, describePlan(plan));
  return h(
    "li",
    { class: "row" },
    h("div", { class: "grow" }, h("h3", {}, name), summary),
    actions,
  );
}
