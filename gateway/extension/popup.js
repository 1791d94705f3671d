/** Pairing, and choosing what to share. */
/** @import { State } from "./worker.js" */
import { fill, h } from "../web/core/dom.js";
import { language, t } from "../web/core/language.js";
import { isShareable } from "./rules.js";

/** @type {Record<string, string>} */
const TROUBLES = {
  "no-code": t("That is not a pairing code. Copy all of it.", "这不是配对码，请完整复制。"),
  unreachable: t("The host does not answer. Is it running?", "主机没有响应。它在运行吗？"),
  unproven: t(
    "What answers there does not know this pairing, so nothing was sent. Pair with a new code.",
    "该地址上的程序不认识这次配对，因此没有发送任何内容。请用新的配对码配对。",
  ),
  outdated: t(
    "This extension is from another version of the host. Save it again into its folder, and reload it.",
    "扩展与主机的版本不同。请重新把扩展保存到原文件夹，然后重新加载。",
  ),
  changed: t("The page has changed. Look, and share again.", "页面已变化。请确认后重新共享。"),
};

/** @type {Record<string, string>} */
const ENDINGS = {
  navigated: t("Sharing ended: the tab left its page.", "共享已结束：标签页离开了原来的页面。"),
  closed: t("Sharing ended: the tab was closed.", "共享已结束：标签页已关闭。"),
  disconnected: t("Sharing ended: the host went away.", "共享已结束：与主机的连接中断。"),
  withdrawn: t("Sharing was ended on the host.", "共享已在主机上结束。"),
  failed: t("This browser does not let that page be shared.", "浏览器不允许共享这个页面。"),
};

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const code = h("input", { id: "code", required: true, autocomplete: "off", spellcheck: "false" });
const bot = h("select", { id: "bot" });
let [problem, drawn] = ["", ""];

/** @param {string} name */
async function ask(name, more = {}) {
  const { state, error = "" } = await chrome.runtime.sendMessage({ name, ...more });
  if (name !== "state") problem = error;
  const [tab = {}] = await chrome.tabs.query({ active: true, currentWindow: true });
  const now = JSON.stringify([state, tab.id, tab.url, problem]);
  if (now !== drawn) draw(state, tab); // Drawing would close an open list.
  drawn = now;
}

/** @param {string} label @param {() => unknown} onclick */
const button = (label, onclick, style = "") =>
  h("button", { type: "button", class: style, onclick }, label);
/** @param {string} text */
const hint = (text) => h("p", { class: "hint" }, text);

/** @param {State} state @param {{id: number, url: string, title: string}} tab */
function draw(state, tab) {
  const { origin, shared, gateway, ended } = state;
  const trouble = problem || state.trouble;
  const unpair = button(t("Unpair", "取消配对"), () => ask("unpair"), "quiet");
  fill(
    main,
    h("h1", {}, h("img", { src: "icon.png", alt: "", width: 20 }), "BotHarness"),
    trouble && h("p", { role: "alert" }, TROUBLES[trouble] ?? trouble),
    ENDINGS[ended] && h("p", { role: "status" }, ENDINGS[ended]),
    !origin && pairing(),
    shared ? sharing(state, shared) : gateway && choices(state, tab, isShareable(tab.url, gateway)),
    origin && h("footer", {}, hint(new URL(origin).host), unpair),
  );
}

function pairing() {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    ask("pair", { code: code.value }).then(() => {
      if (!problem) code.value = "";
    });
  };
  return h(
    "form",
    { onsubmit },
    h("label", { for: "code" }, t("Pairing code", "配对码")),
    code,
    hint(
      t(
        "Get one in a bot's Browser tab, or with botharness browser pair.",
        "可在 Bot 的“浏览器”页获取，或运行 botharness browser pair。",
      ),
    ),
    h("button", { class: "primary" }, t("Pair", "配对")),
  );
}

/** @param {State} state @param {NonNullable<State["shared"]>} shared */
function sharing({ bots }, { botId, mode, url }) {
  const name = bots.find((each) => each.botId === botId)?.name ?? t("A bot", "一个 Bot");
  const what = {
    read: t(`${name} can read one tab.`, `${name} 可以读取一个标签页。`),
    control: t(`${name} can control one tab.`, `${name} 可以操作一个标签页。`),
    profile: t(`${name} can use this whole profile.`, `${name} 可以使用整个浏览器配置。`),
  };
  return h(
    "section",
    { class: "shared" },
    h("strong", {}, what[mode]),
    url && hint(url.slice(0, 120)),
    button(t("Stop sharing", "停止共享"), () => ask("end"), "primary"),
  );
}

/** @param {State} state @param {{id: number, url: string, title: string}} tab @param {boolean} can */
function choices({ bots }, tab, can) {
  if (!bots.length) {
    return hint(
      t("No bot has Browser Access. Turn it on first.", "还没有 Bot 拥有浏览器权限，请先开启。"),
    );
  }
  const chosen = bot.value;
  const option = (/** @type {State["bots"][0]} */ { botId, name }) =>
    h("option", { value: botId, selected: botId === chosen }, name);
  fill(bot, bots.map(option));
  /** @param {string} mode */
  const share = (mode) => () =>
    ask("share", { botId: bot.value, mode, tabId: tab.id, url: tab.url });
  const one = [
    h("h2", {}, tab.title),
    button(t("Share this tab to read", "共享此标签页：只读"), share("read"), "primary"),
    hint(t("Its text, without what is in its fields.", "只有页面文字，不含输入框里的内容。")),
    button(t("Share this tab to control", "共享此标签页：可操作"), share("control")),
    hint(
      t(
        "The bot also clicks and types as you. Either ends when the tab leaves this page.",
        "Bot 还能以你的身份点击和输入。标签页离开此页面后，两种共享都会结束。",
      ),
    ),
  ];
  return [
    h("form", {}, h("label", { for: "bot" }, t("Share with", "共享给")), bot),
    h("section", {}, can ? one : hint(t("This page cannot be shared.", "这个页面不能共享。"))),
    h(
      "section",
      {},
      button(t("Share the whole profile", "共享整个浏览器配置"), share("profile")),
      hint(
        t(
          "The bot uses your tabs, opens new ones and acts as you wherever you are signed in, until you stop it.",
          "Bot 可以使用你的标签页、打开新标签页，并在你已登录的所有网站上以你的身份操作，直到你停止共享。",
        ),
      ),
    ),
  ];
}

document.documentElement.lang = language;
chrome.runtime.onMessage.addListener((/** @type {{changed?: true}} */ { changed }) => {
  if (changed) ask("state");
});
ask("state").then(() => ask("retry"));
