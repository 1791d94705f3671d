/** A bot's MCP servers. The host never returns their secrets, only the names. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot, McpServer } from "../protocol.js" */
import { h } from "../core/dom.js";
import { counted, inARow } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button, iconButton } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { rowTest, testOutcome } from "../ui/row-test.js";
import { empty } from "../ui/states.js";
import { note, tag } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { commandLine } from "./command-line.js";
import { openNewServer, openServerOptions } from "./mcp-forms.js";
import { openImport } from "./mcp-import.js";
import { openSignIn } from "./mcp-sign-in.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function mcpTab(life, bot) {
  const { bot_id } = bot.now;
  const found = new Resource(life, () => call("mcp.list", { bot_id }), ["mcp-servers"]);

  return section(
    t("MCP servers", "MCP 服务器"),
    t(
      "Each gives the bot and its Assignments more tools, such as for an issue tracker or a wiki.",
      "每个服务器都为 Bot 和它的任务提供更多工具，例如操作工单系统或知识库。",
    ),
    liveList(life, found, {
      label: t("MCP servers", "MCP 服务器"),
      look: "stack",
      rows: (data) => data.servers,
      keyOf: (server) => server.server_id,
      build: serverCard,
      none: empty(t("No servers yet", "还没有服务器")),
    }),
    h(
      "div",
      { class: "row wrap" },
      button(t("Add a server", "添加服务器"), () => openNewServer(bot_id), { class: "primary" }),
      button(t("Import JSON", "导入 JSON"), () => openImport(bot_id)),
    ),
  );
}

/** @param {McpServer} server */
function serverCard(server) {
  const { bot_id, name, purpose, origin, command = [], secret_names = [], ask, machine } = server;
  const test = rowTest(async () => {
    const count = (await call("mcp.refresh", { bot_id, name })).offer?.tools?.length ?? 0;
    toast(
      t(
        `${name} works, and offers ${toolCount(count)}.`,
        `${name} 连接正常，提供 ${toolCount(count)}。`,
      ),
    );
  });
  const remove = () =>
    confirm(
      t(`Remove ${name}?`, `删除 ${name}？`),
      t(
        "It is stopped at once, and its secrets and its own folder are deleted.",
        "它会立即停止，保存的密钥和它自己的文件夹也会删除。",
      ),
      t("Remove", "删除"),
      () => call("mcp.remove", { bot_id, name }),
    );
  const trust = ask ? tag(t("Asks first", "每次先询问")) : tag(t("Trusted", "已信任"), "good");
  const secrets = inARow(secret_names);
  return h(
    "li",
    { class: "card stack server" },
    h(
      "div",
      { class: "row wrap" },
      h("div", { class: "row grow" }, h("h3", { class: "prose" }, name), trust),
      h(
        "div",
        { class: "row" },
        server.sign_in &&
          button(t("Sign in", "登录"), () => openSignIn(server), {
            class: server.sign_in === "done" ? null : "primary",
            "aria-label": t(`Sign in to ${name}`, `登录 ${name}`),
          }),
        button(t("Test", "测试"), test, { "aria-label": t(`Test ${name}`, `测试 ${name}`) }),
        button(t("Edit", "编辑"), () => openServerOptions(server), {
          "aria-label": t(`Edit ${name}`, `编辑 ${name}`),
        }),
        iconButton("trash", t(`Remove ${name}`, `删除 ${name}`), remove),
      ),
    ),
    purpose && h("p", { dir: "auto" }, purpose),
    h("p", { class: "muted" }, h("code", {}, origin ?? commandLine(command))),
    server.sign_in && note(signInState(server.sign_in)),
    !origin && note(reach(server)),
    machine && note(t(`It is on the Machine ${machine}.`, `它在机器 ${machine} 上。`)),
    secrets && note(t(`Kept secret: ${secrets}`, `已保密：${secrets}`)),
    testOutcome(),
    server.sign_in !== "needed" && toolList(server),
  );
}

/** @param {McpServer} server */
function reach({ unconfined, folders = [], read_folders = [] }) {
  if (unconfined) {
    return t(
      "Runs outside the sandbox, with all of your rights.",
      "在沙箱之外运行，拥有你的全部权限。",
    );
  }
  return [
    t("Runs in the sandbox.", "在沙箱中运行。"),
    ...folders.map((path) => t(`May change ${path}.`, `可以修改 ${path}。`)),
    ...read_folders.map((path) => t(`May read ${path}.`, `可以读取 ${path}。`)),
  ].join(" ");
}

/** @param {NonNullable<McpServer["sign_in"]>} state */
const signInState = (state) =>
  ({
    needed: t("It has no tools until you sign in.", "登录后才有工具。"),
    done: t("You are signed in.", "已登录。"),
    lapsed: t("Your sign-in has lapsed.", "登录已失效。"),
  })[state];

/** @param {number} count */
const toolCount = (count) => counted(count, "tool", "个工具");

/** @param {McpServer} server */
function toolList({ offer: { tools = [], left_out = [] } = {} }) {
  /** @param {string} name @param {string} words */
  const row = (name, words) => h("li", {}, h("code", {}, name), note(words));
  const missing =
    left_out.length > 0 && t(`, ${left_out.length} left out`, `，另有 ${left_out.length} 个未提供`);
  return h(
    "details",
    {},
    h("summary", { class: "muted" }, toolCount(tools.length), missing),
    h(
      "ul",
      { class: "list" },
      tools.map(({ name, spec }) => row(name, spec.description)),
      left_out.map(({ name, reason }) => row(name, t(`Left out: ${reason}`, `未提供：${reason}`))),
    ),
  );
}
