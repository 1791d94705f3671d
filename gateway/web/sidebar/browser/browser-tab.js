/** A bot's browser: whether it may use one, what it has open, and what was done there. */
/** @import { BrowserStatus, BrowserTab } from "../../protocol.js" */
/** @import { Subject } from "../channel-sidebar.js" */
import { botName } from "../../chat/names.js";
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { Value } from "../../core/value.js";
import { button, field } from "../../ui/controls.js";
import { liveList } from "../../ui/live-list.js";
import { menuFor } from "../../ui/overlays.js";
import { empty, shown } from "../../ui/states.js";
import { tag } from "../../ui/text.js";
import { whileHere } from "../location.js";
import { entry, part } from "../parts.js";
import { accessSwitch, enlargers, largeSlot } from "../viewer/device-tab.js";
import { Preview } from "../viewer/preview.js";
import { auditLog } from "./audit-log.js";
import { dailyPart } from "./daily.js";
import { installAdvice, openReset, openSettings, openSignIn } from "./forms.js";
import { largeView } from "./large-view.js";
import { describeControl, titleOf } from "./wording.js";

/** @type {(subject: Subject) => HTMLElement} */
export const browserTab = component("browser-tab", (self, life, { botId }) => {
  const status = new Resource(life, () => call("browser.status", { bot_id: botId }), ["browser"]);
  const preview = new Preview(life, "browser", botId);
  const head = accessPart(life, botId, status);
  const pages = pagesPart(life, botId, status, preview);
  const advice = installAdvice(() => status.reload());
  const daily = dailyPart(life, botId);
  const whole = h("div", { class: "stack" }, head, advice, pages, daily, auditLog(life, botId));
  const large = largeSlot(() => largeView({ botId, status, preview }));

  const arrange = () => {
    const { access, program } = status.now.data ?? {};
    advice.hidden = !!(program || access?.shared);
    pages.hidden = !(advice.hidden && access?.enabled);
    daily.hidden = !access?.enabled;
    large.follow(!pages.hidden && !access?.shared);
    return whole;
  };
  fill(self, shown(life, status, arrange), large.slot);
  whileHere(life, arrange);
});

/** @param {AbortSignal} life @param {string} bot_id @param {Resource<BrowserStatus>} status */
function accessPart(life, bot_id, status) {
  /** @param {BrowserStatus} data */
  const summary = ({ access: { shared, profile, private_hosts: hosts = [] } }) =>
    (shared
      ? t("Uses what your daily browser shares", "正在使用你的日常浏览器共享的内容")
      : t(`Profile: ${profile}`, `浏览器配置：${profile}`)) +
    (hosts.length
      ? t(` · Private hosts: ${hosts.join(", ")}`, ` · 内网地址：${hosts.join("、")}`)
      : "");
  /** @param {BrowserStatus} data */
  const menu = ({ access, running }) =>
    menuFor(t("the browser", "浏览器"), [
      access.enabled && {
        label: t("Profile and private hosts…", "浏览器配置和内网地址…"),
        action: () => openSettings(access),
      },
      running && {
        label: t("Stop the browser", "关闭浏览器"),
        action: () => call("browser.stop", { name: access.profile }),
      },
      {
        label: t("Sign out of every site…", "退出所有网站的登录…"),
        action: () => openReset(access.profile ?? ""),
        danger: true,
      },
    ]);
  return accessSwitch(life, "browser", bot_id, status, {
    label: t("Browser Access", "浏览器权限"),
    hint: t(
      "The bot can use sites in a real browser. Each Session asks you first.",
      "Bot 可以用真实的浏览器访问网站。每个会话都会先征求你的同意。",
    ),
    summary,
    menu,
  });
}

/** @param {AbortSignal} life @param {string} bot_id @param {Resource<BrowserStatus>} status @param {Preview} preview */
function pagesPart(life, bot_id, status, preview) {
  const { takeOver, picture } = enlargers(life, bot_id, preview);
  /** In a browser of their own, the Human signs in without taking over. */
  const isHeld = () => {
    const { access, sign_in } = status.now.data ?? {};
    return access?.paused || (access?.shared && sign_in);
  };
  const flip = () => call(isHeld() ? "browser.resume" : "browser.pause", { bot_id });
  const pause = button("", flip);
  const signIn = button(t("Sign in to a site", "登录网站"), () =>
    openSignIn(bot_id, status.now.data?.sign_in ?? ""),
  );
  const decline = button(t("Dismiss", "忽略"), () =>
    call("browser.resume", { bot_id, wake: false }),
  );
  const state = h("p", { class: "caution prose", role: "status" });
  const onchange = () => preview.pinned.set(follow.checked ? null : preview.shownTab);
  const follow = h("input", { type: "checkbox", onchange });
  const following = field(t("Follow the bot", "跟随 Bot"), follow);

  /** @param {BrowserTab & {pinned: boolean}} tab */
  const row = (tab) =>
    entry({
      title: button(titleOf(tab), () => preview.pinned.set(tab.pinned ? null : tab.tab_id), {
        class: "choose clip",
        "aria-pressed": tab.pinned,
      }),
      tags: [
        tab.current && tag(t("Current", "当前"), "accent"),
        tab.pinned && tag(t("In the preview", "预览中")),
        tab.dialog && tag(t("Dialog", "对话框"), "warn"),
      ],
      lines: [h("div", { class: "clip", dir: "ltr", title: tab.url }, tab.url)],
    });
  const open = new Value(/** @type {(BrowserTab & {pinned: boolean})[]} */ ([]));
  const list = liveList(life, open, {
    label: t("Tabs", "标签页"),
    rows: (all) => all,
    keyOf: (tab) => tab.tab_id,
    build: row,
    none: empty(
      t("No page is open.", "没有打开的页面。"),
      t("Pages that the bot opens show here, live.", "Bot 打开的页面会实时显示在这里。"),
    ),
  });

  const draw = () => {
    const { data } = status.now;
    if (!data) return;

    const isPinned = (/** @type {BrowserTab} */ tab) => tab.tab_id === preview.pinned.now;
    if (!data.tabs.some(isPinned)) preview.pinned.set(null);
    if (!data.tabs.length) preview.clear();
    follow.checked = preview.pinned.now === null;
    picture.hidden = following.hidden = takeOver.hidden = !data.tabs.length || !!data.access.shared;
    signIn.hidden = !!data.access.shared;
    pause.textContent = isHeld() ? t("Resume", "恢复") : t("Pause", "暂停");
    pause.className = data.access.paused ? "primary" : "";
    decline.hidden = !data.sign_in || !!data.access.paused;
    pause.hidden = !decline.hidden && !data.access.shared;
    const asking = decline.hidden ? null : takeOver.hidden ? signIn : takeOver;
    for (const each of [signIn, takeOver]) each.className = each === asking ? "primary" : "";
    state.textContent = describeControl(botName(bot_id), data);
    const ordered = data.tabs.toSorted((a, b) => Number(b.current) - Number(a.current));
    open.set(ordered.map((tab) => ({ ...tab, pinned: isPinned(tab) })));
  };
  status.watch(life, draw);
  preview.pinned.watch(life, draw);
  const actions = h("div", { class: "row wrap" }, pause, takeOver, signIn, decline);
  const tabs = part(t("Tabs", "标签页"), following, picture, list);
  return h("div", { class: "stack" }, state, actions, tabs);
}
