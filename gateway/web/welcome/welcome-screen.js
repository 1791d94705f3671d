/** The first run: a model, then a bot, then its chat. `?step=model` goes back to the first. */
/** @import { Child } from "../core/dom.js" */
/** @import { Model, ServerPreset } from "../protocol.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { models } from "../core/models.js";
import { Resource } from "../core/resource.js";
import { go, href, route } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots } from "../core/team.js";
import { modelForm } from "../settings/model-form.js";
import { icon } from "../ui/icon.js";
import { pageBody, topBar } from "../ui/page.js";
import { shown } from "../ui/states.js";
import { botForm } from "./bot-form.js";

const FIRST_BOT = "Ada";
const STEPS = [t("Model", "模型"), "Bot", t("Say hello", "打个招呼")];

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("welcome-screen", (self, life) => {
  const servers = new Resource(life, async () => {
    await Promise.all([models.reload(), bots.reload()]);
    if (!models.now.data) throw models.now.error;
    return (await call("model.presets", {})).presets;
  });
  const body = h("div", { class: "stack step" });

  // Only the URL moves it on: a change from elsewhere must not wipe a form.
  function showStep() {
    const { path, query } = route.now;
    if (!servers.now.data || path[0] !== "welcome") return;
    const choices = models.now.data ?? [];
    const needsModel = !choices.length || query.get("step") === "model";
    fill(body, needsModel ? modelStep(servers.now.data) : botStep(choices, query.get("model")));
    if (!needsModel) queueMicrotask(() => body.querySelector("input")?.select());
  }

  route.watch(life, showStep);
  const content = shown(life, servers, () => {
    if (!body.firstChild) showStep();
    return body;
  });
  fill(self, topBar(t("Welcome", "欢迎")), pageBody(content));
});
export default screen;

/** @param {ServerPreset[]} servers */
function modelStep(servers) {
  return step(
    0,
    t("Which model should your bot think with?", "你的 Bot 用哪个模型思考？"),
    t(
      "Pick a service or your own server. One tiny call checks that it works.",
      "选择一项服务，或你自己的服务器。保存前会先做一次很小的试调用。",
    ),
    modelForm(servers, {
      submit: t("Continue", "继续"),
      saved: (model) => go(href(["welcome"], { model })),
    }),
  );
}

/** @param {Model[]} choices @param {string | null} model */
function botStep(choices, model) {
  const back = href(["welcome"], { step: "model" });
  const isFirst = !bots.now.data?.length;
  return step(
    1,
    isFirst ? t("Create your first bot", "创建你的第一个 Bot") : t("Create a bot", "创建 Bot"),
    t(
      "A bot is a colleague with its own memory. You can change this later.",
      "Bot 是一位拥有自己记忆的同事。这些内容以后都可以修改。",
    ),
    botForm(choices, {
      name: isFirst ? FIRST_BOT : "",
      model,
      beside: h("a", { class: "button quiet", href: back }, t("Add another model", "添加其他模型")),
    }),
  );
}

/** @param {number} now @param {string} heading @param {string} lead @param {Child} content */
function step(now, heading, lead, content) {
  const marks = STEPS.map((name, index) =>
    h(
      "li",
      { class: "row", "aria-current": index === now ? "step" : null },
      h("span", { class: "mark", "aria-hidden": true }, index < now ? icon("check") : index + 1),
      name,
    ),
  );
  const head = h("div", {}, h("h2", {}, heading), h("p", { class: "muted" }, lead));
  return [h("ol", { class: "row", "aria-label": t("Steps", "步骤") }, marks), head, content].flat(
    2,
  );
}
