/** The skills that a bot can use, and the folders that could not be read as one. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot, Skill, SkillProblem } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { section } from "../ui/page.js";
import { empty } from "../ui/states.js";
import { tag } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { installedSkills } from "./installed-skills.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function skillsTab(life, bot) {
  const { bot_id } = bot.now;
  const found = new Resource(life, () => call("skill.list", { bot_id }), ["memory"]);
  const refresh = async () => {
    await call("bot.refresh_persona", { bot_id });
    await found.reload();
    toast(t("The bot has read its skills and its persona again.", "Bot 已重新读取技能和人设。"));
  };
  const none = empty(
    t("No skills yet", "还没有技能"),
    t(
      "Ask the bot to write one down for a job that comes up often.",
      "对于经常要做的事，可以让 Bot 把做法写成技能。",
    ),
  );
  const listed = section(
    t("Skills", "技能"),
    t(
      "A skill is a folder with a SKILL.md, under skills in the bot's Memory, or in the profile for all bots.",
      "技能是一个带 SKILL.md 的文件夹，放在 Bot 记忆的 skills 目录下；放在主机数据目录的 skills 下则所有 Bot 共用。",
    ),
    liveList(life, found, {
      label: t("Skills", "技能"),
      look: "list",
      rows: ({ skills, problems }) => [...skills, ...problems],
      keyOf: (each) => each.folder,
      build: (each) => ("problem" in each ? problemRow(each) : skillRow(each)),
      none,
    }),
    h("div", {}, button(t("Read them again", "重新读取"), refresh)),
  );
  return [listed, installedSkills(life)];
}

/** @param {Skill} skill */
function skillRow({ name, description, shelf }) {
  const whose = shelf === "memory" ? t("Its own", "它自己的") : t("For all bots", "所有 Bot 共用");
  return h(
    "li",
    {},
    h("div", { class: "row wrap" }, h("h3", {}, name), tag(whose)),
    h("p", { class: "muted", dir: "auto" }, description),
  );
}

/** @param {SkillProblem} broken */
function problemRow({ folder, problem }) {
  const unusable = tag(t("Cannot be used", "无法使用"), "bad");
  return h(
    "li",
    {},
    h("div", { class: "row wrap" }, h("h3", {}, folder.split("/").at(-1)), unusable),
    h("p", { class: "muted" }, problem),
  );
}
