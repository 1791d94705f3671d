/** The tool plugins that are installed on the host, and which of them a bot has. */
/** @import { Value } from "../core/value.js" */
/** @import { Access, Bot, Plugin } from "../protocol.js" */

import { h } from "../core/dom.js";
import { inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { withoutCommands } from "../ui/errors.js";
import { liveList } from "../ui/live-list.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, tag, titled } from "../ui/text.js";

const TITLE = t("Plugins", "插件");

/** @type {Record<Access, string>} */
const OPEN_TO = {
  home: t("The bot uses it only for you.", "Bot 只为你使用它。"),
  member: t("The bot uses it for you and for members.", "Bot 会为你和成员使用它。"),
  guest: t("The bot uses it for guests too.", "Bot 也会为访客使用它。"),
};

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function pluginsTab(life, { now: { bot_id } }) {
  const found = new Resource(life, () => call("plugin.list", {}), ["plugins"]);
  return section(
    TITLE,
    t(
      "A plugin is a Python package with tools for bots. Install it in the host's environment.",
      "插件是为 Bot 提供工具的 Python 包，需安装在主机的环境中。",
    ),
    liveList(life, found, {
      label: TITLE,
      look: "list",
      rows: (data) => data.plugins,
      keyOf: (plugin) => plugin.name,
      build: (plugin) => pluginRow(plugin, bot_id),
      none: t("No plugin is installed.", "还没有安装插件。"),
    }),
  );
}

/** @param {Plugin} plugin @param {string} bot_id */
function pluginRow(plugin, bot_id) {
  const { name, package: from, offer, problem, bot_ids = [], open_to_by_bot = {} } = plugin;
  /** @type {Access | undefined} */
  const own = open_to_by_bot[bot_id];
  const isEnabled = bot_ids.includes(bot_id);
  /** @param {"plugin.enable" | "plugin.disable"} method */
  const change = (method) => call(method, { bot_id, name });
  const secrets = inARow(offer?.secrets ?? []);
  const effects = [
    t("It runs with all the rights of the host's account.", "它以主机账户的全部权限运行。"),
    offer && OPEN_TO[offer.open_to],
    secrets && t(`It gets these secrets: ${secrets}.`, `它会获得这些密钥：${secrets}。`),
  ];
  const enable = () =>
    confirm(
      t(`Enable ${name}?`, `启用 ${name}？`),
      effects.filter(Boolean).join(t(" ", "")),
      t("Enable", "启用"),
      () => change("plugin.enable"),
    );
  const action = isEnabled
    ? button(t("Disable", "停用"), () => change("plugin.disable"), {
        "aria-label": t(`Disable ${name}`, `停用 ${name}`),
      })
    : offer &&
      button(t("Enable", "启用"), enable, { "aria-label": t(`Enable ${name}`, `启用 ${name}`) });
  const again =
    isEnabled &&
    offer &&
    own !== offer.open_to &&
    button(t("Enable again…", "重新启用…"), enable, {
      "aria-label": t(`Enable again: ${name}`, `重新启用：${name}`),
    });
  const openTo = isEnabled ? own : offer?.open_to;
  const tools = inARow(offer?.tools.map((each) => each.name) ?? []);
  const why = problem && t(withoutCommands(problem), `无法加载。（${withoutCommands(problem)}）`);
  return h(
    "li",
    { class: "row" },
    titled(
      name,
      why ? note(why) : facts(offer?.summary, tools, from),
      openTo && note(OPEN_TO[openTo]),
      again,
    ),
    own && tag(t("Enabled", "已启用"), "good"),
    action,
  );
}
