/** The folders that a bot may use. */
/** @import { Grant } from "../protocol.js" */
/** @import { Subject } from "./channel-sidebar.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button, field } from "../ui/controls.js";
import { folderField } from "../ui/folder-picker.js";
import { icon } from "../ui/icon.js";
import { liveList } from "../ui/live-list.js";
import { confirm, menuButton, openForm } from "../ui/overlays.js";
import { openPathMenu } from "../ui/path-menu.js";
import { empty } from "../ui/states.js";
import { VERBATIM } from "../ui/typing.js";
import { entry, part } from "./parts.js";

const LET_WRITE = t("Let the bot itself write", "允许 Bot 自己写入");

/** @type {(subject: Subject) => HTMLElement} */
export const grantsTab = component("grants-tab", (self, life, { botId }) => {
  const grants = new Resource(life, () => call("workspace.list", { bot_id: botId }), ["grants"]);
  const list = liveList(life, grants, {
    label: t("Folders", "文件夹"),
    rows: (data) => data.grants,
    keyOf: (grant) => grant.grant_id,
    build: grantRow,
    none: empty(
      t("No folder is granted.", "还没有授权任何文件夹。"),
      t(
        "Grant one, and the bot and its Assignments can work in it.",
        "授权之后，Bot 和它的任务都可以在其中工作。",
      ),
    ),
  });
  const add = button([icon("plus"), t("Grant a folder", "授权文件夹")], () => openGrant(botId), {
    class: "quiet",
  });
  fill(self, part(t("Folders", "文件夹"), add, list));
});

/** @param {Grant} grant */
function grantRow({ grant_id, path, orchestrator_writes: writes, unmapped }) {
  const name = path.split("/").at(-1) || path;
  const toggle = {
    label: writes ? t("Let only Assignments write", "只允许任务写入") : LET_WRITE,
    action: () => call("workspace.update", { grant_id, orchestrator_writes: !writes }),
  };
  const revoke = () =>
    confirm(
      t(`Revoke ${name}?`, `撤销 ${name} 的授权？`),
      t(
        "The Assignments in this folder stop for good, and the bot's running commands are ended.",
        "这个文件夹中的任务会永久停止，Bot 正在运行的命令也会被终止。",
      ),
      t("Revoke", "撤销"),
      () => call("workspace.revoke", { grant_id }),
    );
  return entry({
    lead: icon("folder"),
    title: name,
    lines: [
      h("code", {}, path),
      unmapped
        ? t("Closed until you confirm it under Settings, Backup", "在“设置 › 备份”中确认前不可用")
        : writes
          ? t("The bot and its Assignments read and write", "Bot 和它的任务都可读写")
          : t("The bot reads; its Assignments also write", "Bot 只读；它的任务可读写"),
    ],
    actions: menuButton(t(`Options for ${name}`, `${name} 的选项`), (event) =>
      openPathMenu(event, { grant_id }, [
        toggle,
        { label: t("Revoke", "撤销"), action: revoke, danger: true },
      ]),
    ),
  });
}

/** @param {string} botId */
function openGrant(botId) {
  const path = h("input", {
    required: true,
    placeholder: "~/code/shop",
    ...VERBATIM,
  });
  const writes = h("input", { type: "checkbox", checked: true });
  const action = () =>
    call("workspace.grant", {
      bot_id: botId,
      path: path.value.trim(),
      orchestrator_writes: writes.checked,
    });
  openForm(
    { title: t("Grant a folder", "授权文件夹"), submit: t("Grant", "授权"), action },
    folderField(
      t("Path", "路径"),
      path,
      t("A folder on the machine that runs the host.", "运行主机的那台机器上的文件夹。"),
      { open: true },
    ),
    field(
      LET_WRITE,
      writes,
      t("Otherwise only its Assignments write there.", "否则只有它的任务可以写入。"),
    ),
  );
}
