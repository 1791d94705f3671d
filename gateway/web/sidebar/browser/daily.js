/** The Human's daily browsers: pairing one, and what it shares with this bot. */
/** @import { BrowserExtension } from "../../protocol.js" */
import { botName } from "../../chat/names.js";
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { copy } from "../../ui/copy.js";
import { save } from "../../ui/download.js";
import { liveList } from "../../ui/live-list.js";
import { confirm, menuFor, openDialog } from "../../ui/overlays.js";
import { note, tag } from "../../ui/text.js";
import { entry, part } from "../parts.js";

/** @param {AbortSignal} life @param {string} botId */
export function dailyPart(life, botId) {
  const paired = new Resource(life, () => call("browser.paired", {}), ["browser"]);
  const label = t("Your daily browser", "你日常用的浏览器");
  const list = liveList(life, paired, {
    label,
    rows: (all) => all.extensions,
    keyOf: (each) => each.extension_id,
    build: (each) => row(each, botId),
    none: t(
      "Pair it, and you can share a tab or all your logins with a bot.",
      "配对后，可以把一个标签页或全部登录状态共享给 Bot。",
    ),
  });
  return part(label, button(t("Pair", "配对"), openPairing), list);
}

/** @param {BrowserExtension} browser @param {string} botId */
function row({ extension_id, name, paired_at, connected, bot_id, mode }, botId) {
  const bot = bot_id && botName(bot_id);
  const shares = {
    read: t(`${bot} can read one tab.`, `${bot} 可以读取一个标签页。`),
    control: t(`${bot} can control one tab.`, `${bot} 可以操作一个标签页。`),
    profile: t(`${bot} can use the whole profile.`, `${bot} 可以使用整个浏览器配置。`),
  };
  const unpair = () =>
    confirm(
      t(`Unpair ${name}?`, `取消与 ${name} 的配对？`),
      t("What it shares ends, and its tabs stay open.", "它的共享会结束，标签页保持打开。"),
      t("Unpair", "取消配对"),
      () => call("browser.unpair", { extension_id }),
    );
  const stop = () => call("browser.unshare", { bot_id: botId });
  return entry({
    title: name,
    tags: connected ? tag(t("Connected", "已连接"), "accent") : tag(t("Away", "未连接")),
    lines: [
      mode ? shares[mode] : t(`Paired ${moment(paired_at)}`, `配对于 ${moment(paired_at)}`),
      bot_id === botId && button(t("Stop sharing", "停止共享"), stop),
    ],
    actions: menuFor(name, [{ label: t("Unpair…", "取消配对…"), action: unpair, danger: true }]),
  });
}

async function openPairing() {
  const code = `${location.origin}#${(await call("browser.pair", {})).code}`;
  const download = async () => {
    const { zip } = await call("browser.extension", {});
    const bytes = Uint8Array.from(atob(zip), (each) => each.charCodeAt(0));
    save(new Blob([bytes], { type: "application/zip" }), "botharness-extension.zip");
  };
  openDialog(t("Pair your daily browser", "配对你日常用的浏览器"), () =>
    h(
      "div",
      { class: "stack" },
      h("p", {}, t("1. Download the extension, and unpack it.", "1. 下载扩展并解压。")),
      h("div", {}, button(t("Download the extension", "下载扩展"), download)),
      h(
        "p",
        {},
        t(
          "2. In Chrome or Edge, open chrome://extensions, turn on Developer mode, press Load unpacked and choose that folder.",
          "2. 在 Chrome 或 Edge 中打开 chrome://extensions，开启“开发者模式”，点“加载已解压的扩展程序”并选择该文件夹。",
        ),
      ),
      h("p", {}, t("3. Open the extension, and paste this code.", "3. 打开扩展，粘贴这个配对码。")),
      h("pre", {}, code),
      h(
        "div",
        {},
        button(t("Copy the code", "复制配对码"), () => copy(code), { class: "primary" }),
      ),
      note(
        t(
          "It works once, within ten minutes. Pairing shares nothing yet: you do that in the extension.",
          "配对码十分钟内有效，只能用一次。配对本身不会共享任何内容，共享需在扩展里进行。",
        ),
      ),
    ),
  );
}
