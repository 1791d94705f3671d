/** @import { Checklist, ColdBot, Dependency } from "../../protocol.js" */
import { h, kept } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { href } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { button, field, form } from "../../ui/controls.js";
import { openForm } from "../../ui/overlays.js";
import { section } from "../../ui/page.js";
import { note, tag } from "../../ui/text.js";
import { DEPENDENCY_KINDS, splitBrain } from "./summary.js";

/** @param {Checklist[]} pages @param {() => unknown} reload @param {() => unknown} extend */
export function restored(pages, reload, extend) {
  const [bots, warning] = [pages.flatMap((page) => page.bots), pages[0].warning];
  if (!bots.length) return null;
  return section(
    t("Restored bots", "已恢复的 Bot"),
    t(
      "They do nothing until you activate them, and each folder is closed until you confirm it.",
      "激活之前，它们不会做任何事；每个文件夹也要确认后才能使用。",
    ),
    warning && splitBrain(),
    ...bots.map((bot) => coldBot(bot, !!warning, reload)),
    pages.at(-1)?.cursor && h("div", {}, button(t("Show more", "显示更多"), extend)),
  );
}

/** @param {ColdBot} bot @param {boolean} doubled @param {() => unknown} reload */
function coldBot({ bot_id, name, dependencies, cold }, doubled, reload) {
  const title = t(`Activate ${name}`, `激活 ${name}`);
  const action = () => call("backup.activate", { bot_id }).then(reload);
  const submit = t("The other host is stopped", "另一台主机已停止");
  const activate = doubled ? () => openForm({ title, submit, action }, splitBrain()) : action;
  const rows = dependencies.map((each) =>
    h("li", { class: "stack", "data-key": each.name }, dependency(each, reload)),
  );
  return h(
    "div",
    { class: "stack", "data-key": bot_id },
    h("h3", { dir: "auto" }, name),
    h("ul", { class: "list items" }, rows),
    cold && h("div", {}, button(title, activate, { class: "primary" })),
  );
}

/** @param {Dependency} dependency @param {() => unknown} reload */
function dependency(dependency, reload) {
  const { kind, name, detail = "", fix } = dependency;
  const state = fix
    ? tag(kind === "workspace" ? t("Closed", "未确认") : t("Missing", "缺失"), "bad")
    : tag(t("Ready", "就绪"), "good");
  const title = h("p", { class: "prose" }, state, ` ${DEPENDENCY_KINDS[kind]}: ${name}`);
  if (kind !== "workspace") {
    return [title, note(detail), fix && fixLink(dependency)];
  }
  const path = h("input", { required: true, value: name });
  const action = () =>
    call("backup.map_workspace", { grant_id: detail, path: path.value }).then(reload);
  const where = field(t("Where it is on this machine", "它在本机上的位置"), path);
  const asking = form({ submit: t("Use this folder", "使用此文件夹"), action }, where);
  return [title, fix && kept(asking, detail)];
}

/** @param {Dependency} dependency */
function fixLink({ kind, bot_id }) {
  /** @param {string[]} path @param {string} text */
  const link = (path, text) => h("p", {}, h("a", { href: href(path) }, text));
  if (kind === "model") return link(["settings", "models"], t("Give it its key", "填写密钥"));
  if (kind === "machine") return link(["settings", "machines"], t("Open and test", "启用并测试"));
  const again = t("Add it again, with its secrets", "连同密钥重新添加");
  return link(kind === "mcp" ? ["bot", bot_id, "mcp"] : ["settings", "platforms"], again);
}
