/** Beside a conversation: its members, and for one bot at a time, what it has and does. */
/** @import { ChannelDetail } from "../protocol.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { Resource } from "../core/resource.js";
import { go } from "../core/route.js";
import { call } from "../core/rpc.js";
import { setOptions } from "../ui/long-select.js";
import { empty, shown } from "../ui/states.js";
import { botInbox } from "./bot-inbox.js";
import { browserTab } from "./browser/browser-tab.js";
import { computerTab } from "./computer/computer-tab.js";
import { grantsTab } from "./grants-tab.js";
import { asked, at, chosen, queryTabs, whileHere } from "./location.js";
import { botAttention } from "./members/bot-attention.js";
import { groupMembers } from "./members/group-members.js";
import { memoryTab } from "./memory/memory-tab.js";
import { schedulesTab } from "./schedules-tab.js";
import { sessionsTab } from "./sessions/sessions-tab.js";

/** @typedef {{botId: string, channelId: string}} Subject */

const OF_ONE_BOT = {
  inbox: botInbox,
  sessions: sessionsTab,
  schedules: schedulesTab,
  grants: grantsTab,
  memory: memoryTab,
  browser: browserTab,
  computer: computerTab,
};

/** @type {(props: {channelId: string}) => HTMLElement} */
export const channelSidebar = component("channel-sidebar", (self, life, { channelId }) => {
  const load = () => call("channel.get", { channel_id: channelId });
  const detail = new Resource(life, load, ["roster", "human-inbox", "bots", "settings"]);
  const names = {
    members: t("Members", "成员"),
    inbox: t("Inbox", "收件箱"),
    sessions: t("Sessions", "会话"),
    schedules: t("Schedules", "日程"),
    grants: t("Folders", "文件夹"),
    memory: t("Memory", "记忆"),
    browser: t("Browser", "浏览器"),
    computer: t("Computer", "电脑"),
  };
  const bar = queryTabs(life, t("Sidebar", "侧栏"), "side", names);
  const onchange = () => go(at({ bot: picker.value, view: asked("view") }));
  const picker = h("select", { "aria-label": "Bot", hidden: true, onchange });
  const content = h("div", { class: "contents" });
  const body = h("div", { class: "side-body stack" }, shown(life, detail, arrange));
  fill(self, h("aside", { "aria-label": t("Details", "详情") }, bar, picker, body));
  whileHere(life, () => detail.now.data && arrange(detail.now.data));

  /** @param {ChannelDetail} loaded */
  function arrange({ channel, members }) {
    const bots = members.filter((member) => member.kind === "bot");
    const botId = (bots.find((bot) => bot.id === asked("bot")) ?? bots[0])?.id;
    const tab = chosen("side", names);
    if (channel.kind === "dm") bar.children[0].textContent = t("Attention", "关注");
    setOptions(
      picker,
      bots.map((bot) => [bot.id, bot.name]),
    );
    picker.value = botId;
    picker.hidden = channel.kind === "dm" || tab === "members" || !botId;

    const build = () => {
      body.scrollTo(0, 0);
      if (tab === "members" && channel.kind !== "dm") return groupMembers(detail);
      if (!botId) return empty(t("There is no bot in this group.", "这个群里还没有 Bot。"));
      return (tab === "members" ? botAttention : OF_ONE_BOT[tab])({ botId, channelId });
    };
    reconcile(content, [tab === "members" ? tab : `${tab} ${botId}`], String, build);
    return content;
  }
});
