/** The tokens with which apps that speak OpenAI's API talk to a bot. */
/** @import { Value } from "../core/value.js" */
/** @import { ApiToken, Bot, NewApiToken } from "../protocol.js" */
import { accessChoice } from "../audiences/access-form.js";
import { accessTag } from "../audiences/wording.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { copyable } from "../providers/credentials.js";
import { button, field } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, menuFor, openDialog, openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { titled } from "../ui/text.js";

const TITLE = t("API tokens", "API 令牌");

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function apiTab(life, { now: { bot_id } }) {
  const found = new Resource(life, () => call("api_token.list", { bot_id }), ["providers"]);
  const add = button(t("Make a token", "创建令牌"), () => openNew(bot_id), { class: "primary" });
  return section(
    TITLE,
    t(
      "An app that speaks OpenAI's API can chat with this bot. Its token opens nothing else.",
      "支持 OpenAI API 的应用可以和这个 Bot 聊天。它的令牌不能用于其他任何用途。",
    ),
    liveList(life, found, {
      label: TITLE,
      look: "list",
      rows: (data) => data.tokens,
      keyOf: (token) => token.token_id,
      build: tokenRow,
      none: t("There are no tokens.", "还没有令牌。"),
    }),
    h("div", {}, add),
  );
}

/** @param {ApiToken} token */
function tokenRow({ token_id, bot_id, name, access, works }) {
  const renew = () =>
    confirm(
      t(`Renew ${name}?`, `更换 ${name}？`),
      t("The old value stops working. Its conversations go on.", "旧值将失效，对话会继续。"),
      t("Renew", "更换"),
      async () => showOnce(await call("api_token.renew", { bot_id, token_id })),
    );
  const revoke = () =>
    confirm(
      t(`Revoke ${name}?`, `撤销 ${name}？`),
      t("It stops working, and its conversations close.", "它将失效，它的对话也会关闭。"),
      t("Revoke", "撤销"),
      () => call("api_token.revoke", { bot_id, token_id }),
    );
  const lapsed = t("It came from a backup. Renew it to use it.", "它来自备份，更换后才能使用。");
  return h(
    "li",
    { class: "row" },
    titled(name, works ? "" : lapsed),
    accessTag(access),
    menuFor(name, [
      { label: t("Renew…", "更换…"), action: renew },
      { label: t("Revoke", "撤销"), action: revoke, danger: true },
    ]),
  );
}

/** @param {string} bot_id */
function openNew(bot_id) {
  const name = h("input", { required: true, placeholder: "Open WebUI" });
  const access = accessChoice();
  const action = async () => {
    const wanted = { bot_id, name: name.value.trim(), access: access.read() };
    showOnce(await call("api_token.create", wanted));
  };
  openForm(
    { title: t("New token", "新令牌"), submit: t("Make", "创建"), action },
    field(t("Name", "名称"), name),
    access.element,
  );
}

/** @param {NewApiToken} made */
function showOnce({ bot_id, token }) {
  const once = t("Copy it now: it is shown only this once.", "请现在复制：它只显示这一次。");
  openDialog(t("Enter these in the app", "请在应用中填写"), () =>
    h(
      "div",
      { class: "stack" },
      copyable(t("Base URL", "接口地址"), new URL("/v1", location.href).href),
      copyable(t("Model", "模型"), botOf(bot_id)?.name ?? bot_id),
      copyable(t("API key", "API 密钥"), token),
      h("p", { class: "caution" }, once),
    ),
  );
}
