/** Guests and members in words. Strangers choose a conversation's name, so it comes last. */
/** @import { Access, Via } from "../protocol.js" */
/** @import { Tag } from "../ui/text.js" */
import { platformName } from "../chat/names.js";
import { component, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { tag } from "../ui/text.js";

export const HOME = "home";
/** In a URL, the list in place of one audience. */
export const ALL = "all";

/** From the least to the most. @type {Record<Access, {name: string, meaning: string, tone?: Tag[1]}>} */
export const ACCESS = {
  guest: {
    name: t("Guest", "访客"),
    meaning: t(
      "They can chat with the bot. It sees and uses nothing of yours for them.",
      "对方可以和 Bot 聊天。Bot 不会为他们查看或使用你的任何东西。",
    ),
  },
  member: {
    name: t("Member", "成员"),
    meaning: t(
      "They can have the bot use its granted folders, shell and MCP servers. It does not see your chats or its Memory for them.",
      "对方可以让 Bot 使用已授权的文件夹、命令行和 MCP 服务器。Bot 不会为他们查看你的聊天或它的记忆。",
    ),
    tone: "accent",
  },
  home: {
    name: t("Home", "自己人"),
    meaning: t(
      "For your own chat. They share the bot with you: your chats, its Memory and all that it can use.",
      "适用于你自己的对话。对方与你共用这个 Bot：你的聊天、它的记忆，以及它能使用的一切。",
    ),
    tone: "warn",
  },
};

/** @param {Access} access */
export const accessTag = (access) => tag(ACCESS[access].name, ACCESS[access].tone);

/** Without an id, the list of them. @param {string} botId @param {string | null} [audience] */
export const audienceHref = (botId, audience) =>
  href(["channel", botOf(botId)?.dm_channel_id ?? botId], {
    side: "sessions",
    audience: audience ?? ALL,
  });

/** @param {Via} via */
export function whose({ access, platform, conversation }) {
  const [where, who] = [platformName(platform), ACCESS[access].name];
  return t(`a ${access} on ${where}, “${conversation}”`, `${where} 上的${who}“${conversation}”`);
}

/** Marks what is said or asked on account of another conversation. @param {Via} via */
export function viaMark(via) {
  const words = t(`On account of ${whose(via)}`, `源自 ${whose(via)}`);
  return h("p", { class: "via small clip", title: words }, words);
}

/** Where there is no room for `viaMark`. */
export const relayedTag = () => tag(t("Relayed", "转述"), "warn");

/** @param {string} audienceId */
async function viaOf(audienceId) {
  return (await call("audience.names", { audience_ids: [audienceId] })).audiences.at(0);
}

/** @type {(audienceId: string) => HTMLElement} */
const owner = component("audience-name", (self, life, audienceId) => {
  new Resource(life, () => viaOf(audienceId)).watch(life, ({ data }) => {
    const who = data ? whose(data) : t("another conversation", "其他对话");
    self.textContent = t(`For ${who}`, `属于 ${who}`);
  });
});

/** Nothing for what is the Human's own. @param {string} [audienceId] */
export const forWhom = (audienceId = HOME) => audienceId !== HOME && owner(audienceId);
