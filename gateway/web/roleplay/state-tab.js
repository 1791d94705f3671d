/** The values that a story keeps track of, and what the latest replies did to them. */
/** @import { StateNamespace } from "../protocol.js" */
/** @import { Group } from "./state-forms.js" */
/** @import { StoryView } from "./story-view.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { menuButton, openMenu } from "../ui/overlays.js";
import { empty, shown } from "../ui/states.js";
import { changeList, firstWords, worded } from "./state-changes.js";
import { openAdd, openClear, openCorrect, openRules, openTrack } from "./state-forms.js";

const RECENT = 10;

/** @type {(view: StoryView) => HTMLElement} */
export const stateTab = component("state-tab", (self, life, { storyId: story_id, feed }) => {
  const state = new Resource(life, () => call("story_state.get", { story_id }));
  const [groups, recent] = [h("div", { class: "stack" }), h("ol", { class: "list" })];
  const name = t("Recent changes", "最近的变化");
  const history = h("section", { "aria-label": name }, h("h3", {}, name), recent);
  const track = () => openTrack(story_id, Object.keys(state.now.data?.namespaces ?? {}));
  const none = empty(
    t("Nothing is tracked yet", "还没有记录任何状态"),
    t(
      "Name what matters, such as health, gold or trust. The model keeps it up to date as the story goes.",
      "写下重要的东西，比如生命、金币或好感。模型会随着故事的发展更新它们。",
    ),
    button(t("Track something", "添加状态"), track, { class: "primary" }),
  );
  const another = h("div", {}, button(t("Add a group", "添加一组"), track, { class: "quiet" }));
  const some = h("div", { class: "stack" }, groups, another, history);
  const view = shown(life, state, ({ namespaces }) => {
    const all = Object.entries(namespaces).map(([namespace, of]) => ({ story_id, namespace, of }));
    reconcile(groups, all, (each) => each.namespace, group);
    return all.length ? some : none;
  });
  fill(self, view);

  feed.watch(life, ({ story }) => {
    if (story?.state_revision !== state.now.data?.state_revision) state.reload();
    const changed = feed.messages.filter((each) => each.steps.length).slice(-RECENT);
    history.hidden = !changed.length;
    reconcile(
      recent,
      changed.reverse(),
      (each) => each.message_id,
      (each) => h("li", {}, firstWords(each), changeList(each.steps)),
    );
  });
});

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isRecord = (value) => !!value && typeof value === "object" && !Array.isArray(value);

/** @param {Group} which */
function group(which) {
  const name = which.of.definition.title || which.namespace;
  /** @param {Event} event */
  const more = (event) =>
    openMenu(event, [
      isRecord(which.of.value) && {
        label: t("Add a value", "添加一项"),
        action: () => openAdd(which),
      },
      { label: t("Limits and rules", "限制与规则"), action: () => openRules(which) },
      { label: t("Start over", "恢复初始值"), action: () => openClear(which, "reset") },
      {
        label: t("Stop tracking", "不再记录"),
        action: () => openClear(which, "delete"),
        danger: true,
      },
    ]);
  const head = h(
    "div",
    { class: "row" },
    h("h3", { class: "grow clip" }, name),
    menuButton(t(`More for ${name}`, `${name} 的更多操作`), more),
  );
  return h(
    "section",
    { class: "card values", "aria-label": name },
    head,
    rows(which, which.of.value, []),
  );
}

/** @param {Group} which @param {StateNamespace["value"]} value @param {string[]} path @returns {HTMLElement[]} */
function rows(which, value, path) {
  if (isRecord(value) && Object.keys(value).length) {
    return Object.entries(value).flatMap(([key, inner]) => rows(which, inner, [...path, key]));
  }
  if (isRecord(value) && !path.length) {
    return [button(t("Add a value", "添加一项"), () => openAdd(which), { class: "quiet" })];
  }
  const name = path.join(" › ") || t("Value", "值");
  const parts = [
    h("span", { class: "muted" }, name),
    " ",
    h("span", { dir: "auto" }, worded(value)),
  ];
  const correct = () => openCorrect(which, path, value);
  return [button(parts, correct, { class: "value", title: t("Correct", "更正") })];
}
