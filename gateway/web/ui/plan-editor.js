/** The fields of a Model Plan: one model for talking, those that its work may use, and fallbacks. */
/** @import { Model, Plan, Route } from "../protocol.js" */

import { h } from "../core/dom.js";
import { inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { button, field, iconButton, select } from "./controls.js";
import { note, titled } from "./text.js";

const MAX_ROUTES = 20;
const MAX_FALLBACKS = 10;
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
  /** @param {Route} route */
  const fieldsOf = (route) => routeFields(names, route, efforts.id);
  const work = routeList(plan.assignments ?? [], fieldsOf, {
    legend: t("For Assignments", "用于任务"),
    hint: t(
      "The first is the usual one, and the bot may pick another. With none, work uses the model above.",
      "默认使用第一个，Bot 也可以选用其他的。不添加则沿用上面的模型。",
    ),
    add: t("Allow a model", "添加可用模型"),
    most: MAX_ROUTES,
    suggest: () => talk.read().model,
  });
  const fallbacks = routeList(plan.fallbacks ?? [], fieldsOf, {
    legend: t("Fallbacks", "备用模型"),
    hint: t(
      "Tried in this order while a model is down, rate-limited or out of credit. They get the whole conversation. The bot tells you, and returns by itself.",
      "模型故障、被限流或余额不足时，按此顺序使用。它们会收到整个对话。Bot 会通知你，并自动切回。",
    ),
    add: t("Add a fallback", "添加备用模型"),
    most: MAX_FALLBACKS,
    suggest: (listed) =>
      names.find((name) => [talk.read(), ...listed].every(({ model }) => model !== name)) ??
      names[0],
  });
  const element = h(
    "div",
    { class: "stack plan-editor" },
    h("fieldset", { class: "stack" }, h("legend", {}, t("For talking", "用于对话")), talk.element),
    work.element,
    fallbacks.element,
    efforts,
  );
  const read = () => ({
    orchestrator: talk.read(),
    assignments: work.read(),
    fallbacks: fallbacks.read(),
  });
  return { element, read };
}

/**
 * @param {Route[]} routes
 * @param {(route: Route) => ReturnType<typeof routeFields>} fieldsOf
 * @param {{legend: string, hint: string, add: string, most: number,
 *   suggest: (listed: Route[]) => string}} terms
 */
function routeList(routes, fieldsOf, terms) {
  /** @type {Set<ReturnType<typeof routeFields>>} */
  const rows = new Set();
  const list = h("div", { class: "stack" });
  const read = () => [...rows].map((row) => row.read());
  const add = button(terms.add, () =>
    append({ model: terms.suggest(read()) })
      .querySelector("select")
      ?.focus(),
  );

  /** @param {Route} route */
  function append(route) {
    const fields = fieldsOf(route);
    const remove = () => {
      rows.delete(fields);
      fields.element.remove();
      add.disabled = false;
      add.focus();
    };
    fields.element.append(iconButton("trash", t("Remove this model", "移除这个模型"), remove));
    rows.add(fields);
    add.disabled = rows.size >= terms.most;
    return list.appendChild(fields.element);
  }

  for (const route of routes) append(route);
  const element = h(
    "fieldset",
    { class: "stack" },
    h("legend", {}, terms.legend),
    note(terms.hint),
    list,
    h("div", {}, add),
  );
  return { element, read };
}

/** A plan in one line. @param {Plan} plan */
function describePlan({ orchestrator, assignments = [], fallbacks = [] }) {
  /** @param {Route} route */
  const named = ({ model, effort }) => (effort ? `${model} (${effort})` : model);
  const [talk, work, spare] = [[orchestrator], assignments, fallbacks].map((routes) =>
    inARow(routes.map(named)),
  );
  const usual = work
    ? t(`Talks with ${talk}; works with ${work}`, `对话用 ${talk}；任务用 ${work}`)
    : t(`Talks and works with ${talk}`, `对话和任务都用 ${talk}`);
  return spare ? usual + t(`; falls back to ${spare}`, `；备用 ${spare}`) : usual;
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
  const summary = note(describePlan(plan));
  return h("li", { class: "row" }, titled(name, summary), actions);
}
