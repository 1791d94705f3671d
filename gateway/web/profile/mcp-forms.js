/** Adding an MCP server, and changing its options. */
/** @import { McpServer } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { button, field, folded, iconButton, select } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { VERBATIM } from "../ui/typing.js";
import { wordsOf } from "./command-line.js";

/** @param {string} bot_id */
export async function openNewServer(bot_id) {
  const { machines } = await call("machine.list", {});
  const machine = select([
    ["", t("The host", "主机")],
    ...machines.map(({ name }) => /** @type {[string, string]} */ ([name, name])),
  ]);
  const name = h("input", { ...VERBATIM, required: true, maxlength: 200 });
  const command = h("input", { ...VERBATIM, required: true, placeholder: "uvx mcp-server-time" });
  const cwd = h("input", { ...VERBATIM, placeholder: t("Your home folder", "你的主目录") });
  const url = h("input", { ...VERBATIM, required: true, type: "url", placeholder: "https://" });
  const env = secretFields(t("Add a secret variable", "添加保密变量"), t("Variable", "变量名"));
  const headers = secretFields(t("Add a secret header", "添加保密请求头"), t("Header", "请求头"));
  const reach = reachFields({});
  const program = h(
    "fieldset",
    { class: "stack" },
    field(t("Command", "命令"), command, t("Put no secret in it.", "不要把密钥写在命令里。")),
    machines.length > 0 &&
      field(t("Machine", "机器"), machine, t("Its paths are those there.", "路径以那台机器为准。")),
    field(t("Where its relative paths start", "相对路径的起点"), cwd),
    env.element,
    reach.elements,
  );
  const address = h(
    "fieldset",
    { class: "stack", hidden: true, disabled: true },
    field("URL", url, t("Only its host name is shown again.", "保存后只会显示主机名。")),
    headers.element,
  );
  const onchange = () => {
    program.hidden = program.disabled = kind.value === "url";
    address.hidden = address.disabled = !program.hidden;
  };
  const kind = select(
    [
      ["command", t("A program", "程序")],
      ["url", t("A web address", "网址")],
    ],
    "command",
    { onchange },
  );
  const options = optionFields({ ask: true });
  /** @param {AbortSignal} wanted */
  const action = (wanted) => {
    const where = program.hidden
      ? { url: url.value.trim(), headers: headers.read() }
      : {
          command: wordsOf(command.value),
          cwd: cwd.value.trim() || null,
          machine: machine.value || null,
          env: env.read(),
          ...reach.read(),
        };
    return call(
      "mcp.add",
      { bot_id, name: name.value.trim(), ...where, ...options.read() },
      wanted,
    );
  };
  openForm(
    {
      title: t("Add an MCP server", "添加 MCP 服务器"),
      submit: t("Connect and add", "连接并添加"),
      action,
    },
    field(t("Name", "名称"), name),
    field(t("Kind", "类型"), kind),
    program,
    address,
    options.elements,
  );
}

/** @param {McpServer} server */
export function openServerOptions(server) {
  const { bot_id, name } = server;
  const options = optionFields(server);
  const reach = server.origin ? null : reachFields(server);
  const action = () => {
    const { only, ...rest } = options.read();
    // Naming the tools starts the server, which may be down.
    const unchanged = `${only}` === `${server.only ?? []}`;
    return call("mcp.update", {
      bot_id,
      name,
      ...rest,
      ...reach?.read(),
      only: unchanged ? null : only,
    });
  };
  openForm(
    { title: t(`Edit ${name}`, `编辑 ${name}`), submit: t("Save", "保存"), action },
    reach?.elements,
    options.elements,
  );
}

/** @param {HTMLInputElement} unconfined */
export const unconfinedField = (unconfined) =>
  field(
    t("Run it outside the sandbox", "在沙箱之外运行"),
    unconfined,
    t(
      "It can then do all that your account can, and read your keys. In the sandbox it has the network, a folder of its own and the folders that you name.",
      "这样它能做你的账户能做的一切，也能读取你的密钥。在沙箱中，它只能使用网络、自己的文件夹和你指定的文件夹。",
    ),
  );

/** @param {HTMLInputElement} trusted */
export const trustField = (trusted) =>
  field(
    t("Trust its tools", "信任它的工具"),
    trusted,
    t("Otherwise each call waits for your approval.", "不勾选时，每次调用都要等你批准。"),
  );

/** What a program on the host can touch. @param {Partial<McpServer>} server */
function reachFields(server) {
  /** @param {string[]} paths */
  const lines = (paths = []) => h("textarea", { ...VERBATIM, rows: 2 }, paths.join("\n"));
  const folders = lines(server.folders);
  const readFolders = lines(server.read_folders);
  const onePerLine = t("Whole paths, one on each line.", "填写完整路径，每行一个。");
  const named = h(
    "fieldset",
    { class: "stack", hidden: server.unconfined },
    field(t("Folders that it may change", "它可以修改的文件夹"), folders, onePerLine),
    field(t("Folders that it may only read", "它只能读取的文件夹"), readFolders, onePerLine),
  );
  const onchange = () => {
    named.hidden = unconfined.checked;
  };
  const unconfined = h("input", { type: "checkbox", checked: server.unconfined, onchange });
  const elements = [unconfinedField(unconfined), named];
  /** @param {HTMLTextAreaElement} box */
  const paths = ({ value }) =>
    (unconfined.checked ? [] : value.split("\n")).map((line) => line.trim()).filter(Boolean);
  const read = () => ({
    unconfined: unconfined.checked,
    folders: paths(folders),
    read_folders: paths(readFolders),
  });
  return { elements, read };
}

/** @param {Partial<McpServer>} server */
function optionFields(server) {
  const purpose = h("input", { value: server.purpose, maxlength: 200, autocomplete: "off" });
  const trusted = h("input", { type: "checkbox", checked: !server.ask });
  const only = h("input", {
    ...VERBATIM,
    value: server.only?.join(", "),
    placeholder: t("All", "全部"),
  });
  const timeout = h("input", {
    type: "number",
    min: 0,
    step: "any",
    value: server.timeout_seconds,
  });
  const elements = [
    field(
      t("What it is for", "用途"),
      purpose,
      t("Optional. The bot reads this.", "选填，Bot 会读到这段话。"),
    ),
    trustField(trusted),
    folded(
      t("More options", "更多选项"),
      field(
        t("Tools to offer", "提供的工具"),
        only,
        t("Their names, with commas between.", "填写工具名，用逗号分隔。"),
      ),
      field(t("Seconds that a call may take", "单次调用的时限（秒）"), timeout),
    ),
  ];
  const read = () => ({
    purpose: purpose.value.trim(),
    ask: !trusted.checked,
    only: only.value.split(/[,，\s]+/).filter(Boolean),
    timeout_seconds: timeout.value ? timeout.valueAsNumber : undefined,
  });
  return { elements, read };
}

/** @param {string} addLabel @param {string} nameLabel */
function secretFields(addLabel, nameLabel) {
  /** @type {Map<HTMLInputElement, HTMLInputElement>} */
  const pairs = new Map();
  const addPair = () => {
    const name = h("input", { ...VERBATIM, required: true });
    const value = h("input", { type: "password", required: true, autocomplete: "new-password" });
    const remove = () => {
      pairs.delete(name);
      row.remove();
      add.focus();
    };
    const row = h(
      "div",
      { class: "secret-pair" },
      field(nameLabel, name),
      field(t("Secret value", "保密的值"), value),
      iconButton("trash", t("Remove this secret", "移除这一项"), remove),
    );
    pairs.set(name, value);
    last.before(row);
    name.focus();
  };
  const add = button(addLabel, addPair);
  const last = h("div", {}, add);
  const read = () => {
    const given = new Map([...pairs].map(([name, value]) => [name.value.trim(), value.value]));
    if (given.size < pairs.size) {
      throw new Refusal("mistyped", t("Two secrets have the same name.", "有两项的名称相同。"));
    }
    return Object.fromEntries(given);
  };
  return { element: h("div", { class: "stack" }, last), read };
}
