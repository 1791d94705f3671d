/** A bot asks for a folder. The Human may give that one, another, or none. */
/** @import { HumanItem } from "../protocol.js" */
import { h, kept } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { field, form } from "../ui/controls.js";
import { folderField } from "../ui/folder-picker.js";
import { markdown } from "../ui/markdown.js";
import { VERBATIM } from "../ui/typing.js";
import { choice, keepingText } from "./actions.js";

/** @param {HumanItem} item */
export function grantRequestParts(item) {
  const path = h("input", { required: true, ...VERBATIM });
  const writes = h("input", { type: "checkbox", checked: true });
  const grant = () =>
    call("workspace.grant", {
      bot_id: item.bot_id ?? "",
      path: path.value.trim(),
      orchestrator_writes: writes.checked,
      item_id: item.item_id,
    });
  const beside = choice(item, "decline", t("Decline", "拒绝"));
  const asking = form(
    { submit: t("Grant folder", "授权文件夹"), action: grant, beside },
    folderField(
      t("Folder", "文件夹"),
      keepingText(item, path, item.path ?? ""),
      t(
        "Its whole path on the host. The bot can read it, and its Assignments can change it.",
        "主机上的完整路径。Bot 可以读取它，Bot 的任务可以修改它。",
      ),
    ),
    field(t("Let the bot itself change files too", "也允许 Bot 直接修改文件"), writes),
  );
  return [markdown(item.excerpt ?? ""), kept(asking)];
}
