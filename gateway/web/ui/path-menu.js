/** Copying a path of the host's machine, or opening it if the browser is on that machine. */
/** @import { App, Place } from "../protocol.js" */
/** @import { Choice } from "./overlays.js" */
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { iconButton } from "./controls.js";
import { copy } from "./copy.js";
import { openMenu } from "./overlays.js";

/** @type {Record<App, string>} */
const OPENING = {
  "file-manager": t("Show in the file manager", "在文件管理器中显示"),
  editor: t("Open in the text editor", "用文本编辑器打开"),
};

/** @param {Place} place */
async function choicesFor(place) {
  const { path, is_local, apps } = await call("path.locate", { place });
  const label =
    is_local || !path.startsWith("/")
      ? t("Copy the path", "复制路径")
      : t("Copy its path on the host", "复制它在主机上的路径");
  return [
    ...apps.map((app) => ({
      label: OPENING[app],
      action: () => call("path.open", { place, app }),
    })),
    { label, action: () => copy(path) },
  ];
}

/** @param {Event} event @param {Place} place @param {Choice[]} [others] They follow. */
export async function openPathMenu(event, place, others = []) {
  const opener = /** @type {HTMLElement} */ (event.currentTarget);
  event.preventDefault();
  const choices = await choicesFor(place);
  if (opener.isConnected) openMenu(event, [...choices, ...others], opener);
}

/** @param {Place} place */
export const pathButton = (place) =>
  iconButton(
    "folder",
    t("Open or copy the path", "打开或复制路径"),
    (event) => openPathMenu(event, place),
    {
      "aria-haspopup": "menu",
    },
  );
