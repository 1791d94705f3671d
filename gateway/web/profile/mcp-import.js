/** Adding MCP servers from pasted JSON. Nothing runs until the Human has seen what would. */
/** @import { McpEntry } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { field } from "../ui/controls.js";
import { explain, withoutCommands } from "../ui/errors.js";
import { openForm } from "../ui/overlays.js";
import { note } from "../ui/text.js";
import { VERBATIM } from "../ui/typing.js";
import { trustField, unconfinedField } from "./mcp-forms.js";

/** @param {string} bot_id */
export function openImport(bot_id) {
  const text = h("textarea", { ...VERBATIM, required: true, rows: 10 });
  const action = async () => {
    const { entries, taken = [] } = await call("mcp.read", { bot_id, text: text.value });
    const rows = entries.map((entry) => entryRow(entry, taken.includes(entry.name)));
    openChoice(bot_id, text.value, rows);
  };
  openForm(
    { title: t("Import MCP servers", "导入 MCP 服务器"), submit: t("Next", "下一步"), action },
    field(
      "JSON",
      text,
      t(
        "The mcpServers block of a server's README, or your settings from Claude, Cursor or VS Code.",
        "服务器 README 里的 mcpServers 配置，或你在 Claude、Cursor、VS Code 中的配置。",
      ),
    ),
  );
}

/** @param {string} bot_id @param {string} text @param {ReturnType<typeof entryRow>[]} rows */
function openChoice(bot_id, text, rows) {
  const trusted = h("input", { type: "checkbox" });
  /** @param {AbortSignal} wanted */
  const action = async (wanted) => {
    const answers = Object.fromEntries(rows.map((row) => [row.name, row.answers()]));
    const { entries } = await call("mcp.read", { bot_id, text, answers });
    for (const [place, { name, set_up, blanks = [], folders = [] }] of entries.entries()) {
      const row = rows[place];
      if (wanted.aborted || !row.isChosen()) continue;
      try {
        const missing = blanks.map((blank) => blank.name).join(", ");
        if (missing) throw new Refusal("mistyped", t(`Fill in ${missing}.`, `请填写 ${missing}。`));
        const ask = set_up?.ask || !trusted.checked;
        await call("mcp.add", { bot_id, name, ...set_up, ...row.options(folders), ask }, wanted);
        row.added();
      } catch (error) {
        if (!wanted.aborted) row.failed(explain(error));
      }
    }
    if (rows.some((row) => row.isChosen())) {
      throw new Refusal("partly", t("Not all were added. See above.", "有的没能添加，原因见上。"));
    }
  };
  openForm(
    {
      title: t("Choose the servers", "选择服务器"),
      submit: t("Connect and add", "连接并添加"),
      action,
    },
    rows.map((row) => row.element),
    trustField(trusted),
  );
}

/** @param {string} obstacle */
const whyNot = (obstacle) =>
  t(withoutCommands(obstacle), `无法导入。（${withoutCommands(obstacle)}）`);

/** @param {McpEntry} entry @param {boolean} replace */
function entryRow({ name, shown, set_up, obstacle, blanks = [], folders = [] }, replace) {
  /** @param {boolean} [checked] */
  const box = (checked) => h("input", { type: "checkbox", checked });
  const chosen = box(!obstacle && !replace);
  const asked = blanks.map((blank) => ({
    ...blank,
    input: h(
      "input",
      blank.is_path ? VERBATIM : { type: "password", autocomplete: "new-password" },
    ),
  }));
  const opened = folders.map((path) => ({ path, input: box() }));
  const [opensTyped, unconfined] = [box(), box()];
  const outcome = h("div", { class: "contents" });
  const element = h(
    "fieldset",
    { class: "card stack", "aria-label": name, disabled: !!obstacle },
    field(
      name,
      chosen,
      replace
        ? t("It replaces the one of this name.", "会替换同名的服务器。")
        : obstacle && whyNot(obstacle),
    ),
    shown && h("p", { class: "prose" }, h("code", {}, shown)),
    asked.map((each) => field(each.name, each.input, each.hint)),
    opened.map(({ path, input }) => field(t(`It may change ${path}`, `可以修改 ${path}`), input)),
    blanks.some((blank) => blank.is_path) &&
      field(t("It may change the folders that you enter", "可以修改你填写的文件夹"), opensTyped),
    set_up?.command && unconfinedField(unconfined),
    outcome,
  );
  return {
    name,
    element,
    isChosen: () => chosen.checked && !element.disabled,
    answers: () => Object.fromEntries(asked.map((each) => [each.name, each.input.value.trim()])),
    /** @param {string[]} named The folders in its command, once that is filled in. */
    options: (named) => ({
      replace,
      unconfined: unconfined.checked,
      folders: named.filter((path) => {
        const choice = opened.find((each) => each.path === path)?.input ?? opensTyped;
        return choice.checked && !unconfined.checked;
      }),
    }),
    added() {
      element.disabled = true;
      fill(outcome, note(t("Added.", "已添加。")));
    },
    /** @param {string} why */
    failed: (why) => fill(outcome, h("p", { class: "problem prose" }, why)),
  };
}
