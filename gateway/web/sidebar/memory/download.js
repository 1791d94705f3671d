import { t } from "../../core/language.js";
import { iconButton } from "../../ui/controls.js";
import { download } from "../../ui/download.js";

/** A folder comes as a ZIP archive. @param {string} botId @param {string} path @param {string | null} revision */
export function downloadButton(botId, path, revision) {
  const label = path ? t("Download", "下载") : t("Download all", "全部下载");
  const query = new URLSearchParams({ path, ...(revision && { revision }) });
  return iconButton("download", label, () => download(`/memory/${botId}?${query}`));
}
