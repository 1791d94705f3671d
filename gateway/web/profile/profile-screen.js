/** One bot's profile: `#/bot/ID/TAB`. A name leads to its id. */
/** @import { Child } from "../core/dom.js" */
/** @import { Bot } from "../protocol.js" */
import { moodTag } from "../activity/right-now.js";
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { activityOf, botOf, bots } from "../core/team.js";
import { Value } from "../core/value.js";
import { botProvidersTab } from "../providers/providers-tab.js";
import { avatar } from "../ui/avatar.js";
import { pageBody, title, topBar } from "../ui/page.js";
import { empty, shown } from "../ui/states.js";
import { tabBar } from "../ui/tab-bar.js";
import { aboutTab } from "./about-tab.js";
import { activityTab } from "./activity-tab.js";
import { apiTab } from "./api-tab.js";
import { approvalsTab } from "./approvals-tab.js";
import { archiveTab } from "./archive-tab.js";
import { exportTab } from "./export-tab.js";
import { mcpTab } from "./mcp-tab.js";
import { modelTab } from "./model-tab.js";
import { pluginsTab } from "./plugins-tab.js";
import { secretsTab } from "./secrets-tab.js";
import { skillsTab } from "./skills-tab.js";
import { usageTab } from "./usage-tab.js";

/** @type {[name: string, label: string, make: (life: AbortSignal, bot: Value<Bot>) => Child][]} */
const TABS = [
  ["about", t("About", "资料"), aboutTab],
  ["activity", t("Activity", "活跃度"), activityTab],
  ["model", t("Model", "模型"), modelTab],
  ["usage", t("Budget and usage", "预算与用量"), usageTab],
  ["mcp", t("MCP servers", "MCP 服务器"), mcpTab],
  ["plugins", t("Plugins", "插件"), pluginsTab],
  ["skills", t("Skills", "技能"), skillsTab],
  ["platforms", t("Platforms", "平台"), botProvidersTab],
  ["api", "API", apiTab],
  ["secrets", t("Secrets", "密钥"), secretsTab],
  ["approvals", t("Approvals", "审批"), approvalsTab],
  ["export", t("Export", "导出"), exportTab],
  ["ending", t("Archive or delete", "归档或删除"), archiveTab],
];

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("profile-screen", (self, life, { path: [id = "", chosen = "about"] }) => {
  const make = TABS.find(([name]) => name === chosen)?.[2];
  if (!make) return go(href(["bot", id]), { replace: true });
  const home = h("a", { href: "#/" }, t("Go to your conversations", "回到对话"));
  const missing = () => empty(t("There is no such bot.", "这个 Bot 不存在。"), "", home);
  /** @type {Value<Bot> | undefined} */
  let bot;
  if (!botOf(id)) fill(self, topBar(t("Bot profile", "Bot 资料")), shown(life, bots, missing));
  bots.watch(life, () => {
    const found = botOf(id);
    const named =
      !found && bots.now.data?.find((each) => each.name.toLowerCase() === id.toLowerCase());
    if (named) return go(href(["bot", named.bot_id, chosen]), { replace: true });
    if (!found || JSON.stringify(found) === JSON.stringify(bot?.now)) return;
    if (bot) return bot.set(found);
    bot = new Value(found);
    const bar = tabBar({
      label: t("Parts of the profile", "资料分类"),
      links: TABS.map(([name, label]) => [href(["bot", id, name]), label, name === chosen]),
    });
    fill(self, header(life, bot), bar, pageBody(make(life, bot)));
  });
});
export default screen;

/** @param {AbortSignal} life @param {Value<Bot>} bot */
function header(life, bot) {
  const { bot_id: botId, dm_channel_id, name } = bot.now;
  const mood = h("span", { class: "grow mood" });
  activityOf(botId).watch(life, (activity) => fill(mood, moodTag(activity)));
  const chat = h(
    "a",
    { class: "button", href: href(["channel", dm_channel_id]) },
    t("Chat", "对话"),
  );
  const bar = topBar(name, {
    before: avatar({ botId, size: 28, live: false }),
    after: [mood, chat],
  });
  bot.watch(life, (now) => {
    bar.querySelector("h1")?.replaceChildren(now.name);
    title.set(now.name);
  });
  return bar;
}
