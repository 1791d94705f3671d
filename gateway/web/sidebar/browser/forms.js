/** What the Human sets up: a browser, its profile, its private hosts and its logins. */
/** @import { AudienceDetail, BrowserAccess } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { go } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { button, field } from "../../ui/controls.js";
import { confirm, openForm } from "../../ui/overlays.js";
import { note } from "../../ui/text.js";
import { VERBATIM } from "../../ui/typing.js";
import { at } from "../location.js";
import { machinesOf } from "../machines.js";
import { namesOf, profileChoice } from "./profile-choice.js";
import { asUrl } from "./wording.js";

const NONE = " "; // No profile has this name.

/** @param {() => unknown} lookAgain */
export function installAdvice(lookAgain) {
  return h(
    "div",
    { class: "card stack" },
    h("strong", {}, t("The host has no browser.", "主机上没有浏览器。")),
    note(
      t(
        "Install Chrome, Chromium or Edge on the machine that runs it. It needs no screen. On Debian:",
        "请在运行主机的机器上安装 Chrome、Chromium 或 Edge，不需要显示器。Debian 上可以运行：",
      ),
    ),
    h("pre", {}, "sudo apt install chromium"),
    note(
      t(
        "For one in an unusual place, start the host with BOTHARNESS_BROWSER set to its path. To use one on a Machine, grant that to the bot and choose a profile there.",
        "如果安装在别的位置，启动主机时把 BOTHARNESS_BROWSER 设为它的路径。要使用某台机器上的浏览器，请先把那台机器授权给 Bot，再选择它上面的浏览器配置。",
      ),
    ),
    button(t("Look again", "重新检测"), lookAgain),
  );
}

/** @param {BrowserAccess} access */
export async function openSettings({ bot_id, profile, private_hosts = [] }) {
  const machines = (await machinesOf(bot_id)).map((each) => each.name);
  const chosen = await profileChoice(profile ?? "default", machines);
  const props = { rows: 3, placeholder: "localhost:3000", ...VERBATIM };
  const hosts = h("textarea", props, private_hosts.join("\n"));
  const action = () =>
    call("browser.set_access", {
      bot_id,
      enabled: true,
      profile: chosen.read(),
      private_hosts: hosts.value.split(/[\s,]+/).filter(Boolean),
    });
  openForm(
    { title: t("Browser settings", "浏览器设置"), submit: t("Save", "保存"), action },
    field(
      t("Profile", "浏览器配置"),
      chosen.choice,
      t("Bots of one profile share its logins.", "使用同一配置的 Bot 共用其中的登录状态。"),
    ),
    chosen.naming,
    field(
      t("Private hosts", "内网地址"),
      hosts,
      t(
        "One host:port a line. All other addresses of the host's machine and network are closed.",
        "每行一个“主机:端口”。主机本机和所在内网的其他地址都无法访问。",
      ),
    ),
    note(
      t(
        "Changing the profile or removing a host closes the bot's tabs.",
        "更换配置或删除地址会关闭这个 Bot 的标签页。",
      ),
    ),
  );
}

/** @param {AudienceDetail} member */
export async function openMemberProfile({ audience_id, name, browser_profile }) {
  const chosen = await profileChoice(browser_profile ?? NONE, [], [[NONE, t("None", "无")]]);
  const action = () => {
    const profile = chosen.read();
    return call("browser.set_member", { audience_id, profile: profile === NONE ? null : profile });
  };
  const advice = t(
    "Its people can use every login in that profile, while the bot has Browser Access.",
    "只要 Bot 有浏览器权限，这个对话里的人就能使用该配置中的所有登录状态。",
  );
  openForm(
    { title: name, submit: t("Save", "保存"), action },
    field(t("Browser profile", "浏览器配置"), chosen.choice, advice),
    chosen.naming,
  );
}

/** @param {string} name */
export async function openReset(name) {
  const { profiles } = await call("browser.profiles", {});
  const users = namesOf(profiles.find((each) => each.name === name)?.bot_ids ?? []);
  confirm(
    t("Sign out of every site?", "退出所有网站的登录？"),
    t(
      `The profile ${name} loses its tabs, logins, history and all else that sites stored, for good.`,
      `配置 ${name} 的标签页、登录状态、历史记录和网站保存的其他数据会被永久删除。`,
    ) + (users && t(` It is used by ${users}.`, `使用它的有：${users}。`)),
    t("Reset the profile", "重置配置"),
    () => call("browser.reset", { name }),
  );
}

/** @param {string} bot_id @param {string} suggested */
export function openSignIn(bot_id, suggested) {
  const props = { required: true, inputmode: "url", placeholder: "example.com/login" };
  const address = h("input", { value: suggested, ...props, ...VERBATIM });
  const action = async () => {
    const url = asUrl(address.value);
    const before = await call("browser.status", { bot_id });
    await call("browser.pause", { bot_id });
    try {
      await call("browser.input", { bot_id, events: [{ type: "navigate", url, new_tab: true }] });
    } catch (error) {
      if (!before.access.paused) await call("browser.resume", { bot_id, keep_waiting: true });
      throw error;
    }
    go(at({ view: "large" }));
  };
  openForm(
    { title: t("Sign in to a site", "登录网站"), submit: t("Open", "打开"), action },
    field(t("Address", "网址"), address),
    note(
      t(
        "This pauses the bot's browser and opens the site in it. Sign in as usual, then press Resume. The bot keeps the login, and your keys are not recorded.",
        "这会暂停 Bot 的浏览器并在其中打开网站。照常登录后点“恢复”即可。Bot 会保留登录状态，你的按键不会被记录。",
      ),
    ),
  );
}
