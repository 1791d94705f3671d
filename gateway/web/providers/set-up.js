/** From choosing a platform to the first granted conversation. */
/** @import { AccountAdded, AccountDetail, Platform } from "../protocol.js" */
/** @import { Value } from "../core/value.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { route } from "../core/route.js";
import { call } from "../core/rpc.js";
import { form } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { section } from "../ui/page.js";
import { empty, shown } from "../ui/states.js";
import { facts } from "../ui/text.js";
import { catalog, withAccount } from "./account-detail.js";
import { botField } from "./bot-field.js";
import { copyable, credentialFields, hookAddress, madeSecrets, testResult } from "./credentials.js";
import { linkedSection } from "./linked.js";
import { pairingForm } from "./pairing.js";
import { requestList } from "./requests.js";
import { accountHref, linkTag, providersHref } from "./wording.js";

const wantedBot = () => route.now.query.get("bot");

/** @param {AbortSignal} life */
export function platformChoice(life) {
  /** @param {Platform} platform */
  const card = ({ name, title, pairs, capabilities: { send = true } }) =>
    h(
      "a",
      { class: "card", href: providersHref(["new", name], { bot: wantedBot() }) },
      h("h3", {}, title),
      facts(
        pairs
          ? t("Your own chat, by QR code", "扫码连接你的私聊")
          : send
            ? t("DMs and groups", "私聊和群聊")
            : t("Alerts, one way", "单向接收通知"),
      ),
    );
  return section(
    t("Choose a platform", "选择平台"),
    null,
    shown(life, catalog(life), (all) =>
      h(
        "div",
        { class: "choices" },
        all.map((each) => card(each.platform)),
      ),
    ),
  );
}

/** @param {AbortSignal} life @param {string} name */
export function setUp(life, name) {
  /** @type {HTMLElement | undefined} */
  let made;
  return shown(life, catalog(life), (all) => {
    const platform = all.find((each) => each.platform.name === name)?.platform;
    if (!platform) return empty(t("There is no such platform.", "没有这个平台。"));
    made ??= guide(life, platform);
    return made;
  });
}

/** @param {AbortSignal} life @param {Platform} platform */
function guide(life, platform) {
  const { title, steps, manifest } = platform;
  const whole = h("div", { class: "stack parts" });
  const fields = credentialFields(platform);
  /** @param {AccountAdded} added */
  const goOn = (added) => {
    const result = connected(platform, added);
    fill(whole, result, bindStep(life, platform, added.account_id));
    focusOn(result);
  };
  const action = async () => goOn(await fields.submit());
  fill(
    whole,
    section(
      t(`Step 1: Prepare ${title}`, `第 1 步：准备 ${title}`),
      null,
      h(
        "ol",
        { class: "steps" },
        steps.map((step) => h("li", {}, linked(step))),
      ),
      manifest &&
        h(
          "details",
          {},
          h("summary", {}, t("Show the manifest, with its scopes", "显示应用清单及权限")),
          copyable(t("Manifest", "应用清单"), manifest),
        ),
    ),
    platform.pairs
      ? section(
          t("Step 2: Scan the code", "第 2 步：扫码"),
          null,
          pairingForm(life, platform, goOn),
        )
      : section(
          t("Step 2: Give the credentials", "第 2 步：填写凭据"),
          t(
            "The host tries them, keeps them in a private file, and never shows them again.",
            "主机会先测试，再存入私有文件，之后不再显示。",
          ),
          form({ submit: t("Test and save", "测试并保存"), action }, fields.elements),
        ),
  );
  return whole;
}

/** A step, with its addresses as links. @param {string} step */
function linked(step) {
  const link = { target: "_blank", rel: "noopener noreferrer" };
  return step
    .split(/(https:\/\/\S*[^\s.,;:)])/)
    .map((part, index) => (index % 2 ? h("a", { ...link, href: part }, part) : part));
}

/** @param {Platform} platform @param {AccountAdded} added */
function connected(platform, added) {
  const { name, title } = platform;
  return section(
    t(`The ${title} account is saved`, `${title} 账号已保存`),
    null,
    testResult(added),
    hookAddress(name, added.account_id),
    madeSecrets(platform, added),
  );
}

/** @param {AbortSignal} life @param {Platform} platform @param {string} account_id */
function bindStep(life, platform, account_id) {
  return withAccount(life, account_id, (detail) => {
    const bot = botField(life, wantedBot());
    const action = () => call("provider.bind", { account_id, bot_id: bot.read() });
    const choosing = section(
      t("Step 3: Choose its bot", "第 3 步：选择 Bot"),
      t("Only this bot listens and speaks through it.", "只有这个 Bot 会通过该账号收发消息。"),
      form({ submit: t("Bind", "绑定"), action }, bot.element),
    );
    const listening = platform.pairs
      ? pairedStep(platform, account_id)
      : listenStep(life, platform, detail);
    detail.watch(life, ({ account }) => {
      const wasHere = choosing.contains(document.activeElement);
      choosing.hidden = !!account.bot_id;
      listening.hidden = !account.bot_id;
      if (wasHere && account.bot_id) focusOn(listening);
    });
    return [choosing, listening];
  });
}

/** @param {AbortSignal} life @param {Platform} platform @param {Value<AccountDetail>} detail */
function listenStep(life, { title, capabilities: { send = true } }, detail) {
  const status = h("div", { class: "stack", role: "status" });
  const granted = t(
    "Granted. Send it once more, since nothing from before a Grant is kept.",
    "已授权。请再发一次：授权之前的内容不会保存。",
  );
  detail.watch(life, ({ account, grants, linked = [] }) =>
    fill(
      status,
      h(
        "div",
        { class: "row wrap" },
        linkTag(account),
        facts(withoutCommands(account.detail ?? "")),
      ),
      grants.length > linked.length && h("p", {}, granted),
    ),
  );
  const href = accountHref(detail.now.account.account_id);
  return section(
    send
      ? t(`Step 4: Write to the bot on ${title} now`, `第 4 步：现在去 ${title} 给 Bot 发条消息`)
      : t("Step 4: Post to it now", "第 4 步：现在发送一次请求"),
    t(
      "The conversation appears here, and reaches the bot once you grant it.",
      "那个对话会出现在这里，授权后 Bot 才能收到。",
    ),
    status,
    send && linkedSection(life, detail),
    requestList(life, detail, t("No request is waiting.", "暂时没有等待中的请求。")),
    h("div", {}, h("a", { class: "button", href }, t("Open the account", "打开账号"))),
  );
}

/** @param {Platform} platform @param {string} accountId */
function pairedStep({ title }, accountId) {
  const open = { class: "button", href: accountHref(accountId) };
  return section(
    t(`Step 4: Write to the bot on ${title} now`, `第 4 步：现在去 ${title} 给 Bot 发条消息`),
    t("That chat is your own, and needs no Grant.", "这是你自己的对话，无需授权。"),
    h("div", {}, h("a", open, t("Open the account", "打开账号"))),
  );
}

/** The control that had the focus has gone with its step. @param {HTMLElement} step */
function focusOn(step) {
  step.tabIndex = -1;
  step.focus();
}
