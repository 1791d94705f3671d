/** One account: how it stands, and whom it lets its bot hear. */
/** @import { AccountDetail, AccountStatus } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { botName, named, platformName } from "../chat/names.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { explain, withoutCommands } from "../ui/errors.js";
import { confirm, menuButton, openForm, openMenu } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { withAccount } from "./account-detail.js";
import { botField } from "./bot-field.js";
import { credentialFields, hookAddress, madeSecrets, testResult } from "./credentials.js";
import { grantsSection } from "./grants.js";
import { linkedSection } from "./linked.js";
import { requestList } from "./requests.js";
import { trustedSection } from "./trusted.js";
import { accountHref, linkTag, providersHref, waitingSends } from "./wording.js";

/** @param {AbortSignal} life @param {string} accountId */
export function accountPage(life, accountId) {
  return withAccount(life, accountId, (detail) => [
    statusSection(life, detail),
    detail.now.account.platform !== "webhook" && linkedSection(life, detail),
    section(
      t("Requests", "请求"),
      t(
        "They wrote without a Grant, so what they wrote was not kept. A declined one does not ask again.",
        "这些对话未获授权，内容没有保存。被拒绝的对话不会再次请求。",
      ),
      requestList(life, detail, t("Nobody is asking.", "没有请求。")),
    ),
    grantsSection(life, detail),
    trustedSection(life, detail),
  ]);
}

/** @param {AbortSignal} life @param {Value<AccountDetail>} detail */
function statusSection(life, detail) {
  const head = h("div");
  const outcome = h("div", { class: "stack", role: "status" });
  detail.watch(life, ({ account }) => patch(head, heading(life, account, outcome)));
  const { platform, account_id } = detail.now.account;
  return h("section", { class: "stack" }, head, outcome, hookAddress(platform, account_id));
}

/** @param {AbortSignal} life @param {AccountStatus} account @param {HTMLElement} outcome */
function heading(life, account, outcome) {
  const { account_id, bot_id, name, state } = account;
  const test = async () => {
    fill(outcome);
    const told = await call("provider.test", { account_id }).then(testResult, (error) =>
      h("p", { class: "problem" }, explain(error)),
    );
    fill(outcome, told);
  };
  const resume = () => call("provider.pause", { account_id, paused: false });
  const bind = () => openBinding(life, account);
  /** @param {Event} event */
  const more = (event) =>
    openMenu(event, [
      { label: t("New credentials", "更换凭据"), action: () => openRenewal(account, outcome) },
      !!bot_id && { label: t("Bind another bot", "改绑其他 Bot"), action: bind },
      !!bot_id && { label: t("Unbind", "解除绑定"), action: () => openUnbinding(account) },
      { label: t("Remove", "删除"), action: () => openRemoval(account), danger: true },
    ]);
  const line = facts(platformName(account.platform), waitingSends(account));
  if (bot_id) {
    const bot = named(() => botName(bot_id));
    line.prepend(h("a", { href: href(["bot", bot_id, "platforms"]) }, bot), " · ");
  }
  return h(
    "div",
    { class: "stack" },
    h("div", {}, h("div", { class: "row wrap" }, h("h2", {}, name), linkTag(account)), line),
    account.detail &&
      h(
        "p",
        { class: state === "stopped" ? "problem" : "caution" },
        withoutCommands(account.detail),
      ),
    h(
      "div",
      { class: "row wrap" },
      !bot_id && button(t("Bind a bot", "绑定 Bot"), bind, { class: "primary" }),
      state === "stopped" && button(t("Try again", "重试"), resume, { class: "primary" }),
      button(t("Test", "测试"), test),
      state === "paused"
        ? button(t("Resume", "恢复"), resume)
        : bot_id && button(t("Pause", "暂停"), () => openPause(account)),
      menuButton(t("Options for the account", "账号选项"), more),
    ),
  );
}

/** @param {AccountStatus} account */
function openPause({ account_id, name }) {
  const action = () => call("provider.pause", { account_id });
  const cost = t(
    "What is said during a pause never reaches the bot. Its sends wait.",
    "暂停期间的消息不会补收。Bot 要发的消息会等待。",
  );
  const title = t(`Pause ${name}?`, `暂停 ${name}？`);
  openForm({ title, submit: t("Pause", "暂停"), action }, h("p", {}, cost));
}

/** @param {AccountStatus} account @param {HTMLElement} outcome */
async function openRenewal(account, outcome) {
  const { platforms } = await call("provider.platforms", {});
  const found = platforms.find((each) => each.platform.name === account.platform);
  if (!found) return toast(t("Its adapter is not installed.", "它的适配器未安装。"), "bad");
  if (found.platform.pairs) return go(providersHref(["new", account.platform]));
  const fields = credentialFields(found.platform, account);
  /** @param {AbortSignal} wanted */
  const action = async (wanted) => {
    const added = await fields.submit(wanted);
    if (added.account_id === account.account_id) {
      return fill(outcome, testResult(added), madeSecrets(found.platform, added));
    }
    toast(t(`Those belong to another account, ${added.name}.`, `这是另一个账号：${added.name}。`));
    go(accountHref(added.account_id));
  };
  const kept = found.platform.credentials.every((each) => each.generated)
    ? t(
        "Its URL, bot and Grants stay. Any other secret stops working.",
        "地址、绑定和授权都会保留，其他密钥将失效。",
      )
    : t(
        "Its bot and Grants stay. The credentials of another identity make a separate account.",
        "绑定和授权都会保留。属于其他身份的凭据会另建一个账号。",
      );
  openForm(
    { title: t("New credentials", "更换凭据"), submit: t("Test and save", "测试并保存"), action },
    h("p", { class: "muted" }, kept),
    fields.elements,
  );
}

const GRANTS_END = t(
  "All its Grants end, and sends that wait will not go.",
  "它的全部授权都会失效，待发送的消息不再发出。",
);

/** @param {AbortSignal} life @param {AccountStatus} account */
function openBinding(life, { account_id, bot_id }) {
  const bot = botField(life, bot_id);
  const action = () => call("provider.bind", { account_id, bot_id: bot.read() });
  openForm(
    { title: t("Bind a bot", "绑定 Bot"), submit: t("Bind", "绑定"), action },
    bot.element,
    bot_id && h("p", { class: "caution" }, GRANTS_END),
  );
}

/** @param {AccountStatus} account */
function openUnbinding({ account_id, name }) {
  const action = () => call("provider.unbind", { account_id });
  const title = t(`Unbind ${name}?`, `解除 ${name} 的绑定？`);
  confirm(
    title,
    GRANTS_END + t(" Its credentials stay.", "凭据会保留。"),
    t("Unbind", "解除绑定"),
    action,
  );
}

/** @param {AccountStatus} account */
function openRemoval({ account_id, name }) {
  const action = async () => {
    await call("provider.remove", { account_id });
    go(providersHref(), { replace: true });
  };
  const title = t(`Remove ${name}?`, `删除 ${name}？`);
  const rest = t(" Its credentials are deleted. Its messages stay.", "凭据会被删除，消息会保留。");
  confirm(title, GRANTS_END + rest, t("Remove", "删除"), action);
}
