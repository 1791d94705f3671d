/** Before a bot is deleted: what depends on it, and what its Memory holds. */
/** @import { DependentKind, Dependents } from "../protocol.js" */

import { component, fill, h } from "../core/dom.js";
import { inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { pathButton } from "../ui/path-menu.js";
import { shown } from "../ui/states.js";
import { note } from "../ui/text.js";

const NAMED = 6;

/** @type {Record<DependentKind, string>} */
const ENDS = {
  assignments: t("Assignments that stop", "将停止的任务"),
  groups: t("Groups that it leaves", "将退出的群"),
  schedules: t("Schedules that are removed", "将删除的日程"),
  accounts: t("Platform accounts that are left with no bot", "将失去 Bot 的平台账号"),
  grants: t("Granted folders that it loses. The files stay", "将撤销的授权（文件夹保留）"),
  machines: t("Machines that it loses", "将不能再使用的机器"),
  "mcp-servers": t("MCP servers that are removed", "将移除的 MCP 服务器"),
  secrets: t("Secrets that are removed", "将删除的密钥"),
};

/** @type {(botId: string) => HTMLElement} */
export const whatEnds = component("what-ends", (self, life, bot_id) => {
  self.className = "stack";
  const ending = new Resource(life, () => call("bot.dependents", { bot_id }));
  const body = shown(life, ending, ({ dependents, memory }) => [
    dependents.length
      ? h("dl", { class: "card stack" }, dependents.map(kindOf))
      : note(t("Nothing depends on it.", "没有什么依赖它。")),
    memory ? memoryCard(bot_id) : note(t("It has no Memory yet.", "它还没有记忆。")),
  ]);
  fill(self, body);
});

/** @param {string[]} names @param {boolean} more */
const some = (names, more) => inARow([...names, ...(more ? ["…"] : [])]);

/** @param {Dependents} dependents */
const kindOf = ({ kind, count, names }) =>
  h(
    "div",
    {},
    h("dt", { class: "muted small" }, ENDS[kind], count > names.length && ` (${count})`),
    h("dd", { class: "prose", dir: "auto" }, some(names, count > names.length)),
  );

/** @type {(botId: string) => HTMLElement} */
const memoryCard = component("memory-card", (self, life, bot_id) => {
  self.className = "card row";
  const read = new Resource(life, () =>
    Promise.all([call("memory.status", { bot_id }), call("memory.tree", { bot_id, limit: NAMED })]),
  );
  const facts = shown(life, read, ([{ remote, ahead, change_count }, { entries, cursor }]) => [
    h(
      "p",
      { class: "prose", dir: "auto" },
      some(
        entries.map((each) => each.name),
        !!cursor,
      ),
    ),
    note(
      !remote
        ? t("It is synced to no remote.", "它没有同步到任何远程仓库。")
        : ahead || change_count
          ? t("Its latest changes are not on its remote.", "最新的改动还没有同步到远程仓库。")
          : t("Its remote is not touched.", "远程仓库不受影响。"),
    ),
  ]);
  const heading = h("p", { class: "muted small" }, t("Its Memory", "它的记忆"));
  fill(self, h("div", { class: "grow" }, heading, facts), pathButton({ memory_of: bot_id }));
});
