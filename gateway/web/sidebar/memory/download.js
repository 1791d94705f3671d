import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { hostUrl } from "../../core/proof.js";
import { Refusal } from "../../core/rpc.js";
import { iconButton } from "../../ui/controls.js";

const KEPT_MS = 60_000;

/** A folder comes as a ZIP archive. @param {string} botId @param {string} path @param {string | null} revision */
export function downloadButton(botId, path, revision) {
  const label = path ? t("Download", "下载") : t("Download all", "全部下载");
  // Fetched first, because a plain link could not say why it failed.
  return iconButton("download", label, async () => {
    const query = new URLSearchParams({ path, ...(revision && { revision }) });
    const response = await fetch(hostUrl(`/memory/${botId}?${query}`));
    if (!response.ok) {
      const { code, message } = await response.json();
      throw new Refusal(code, message);
    }
    const name = response.headers.get("Content-Disposition")?.split("''").at(-1) ?? "";
    const url = URL.createObjectURL(await response.blob());
    h("a", { href: url, download: decodeURIComponent(name) }).click();
    setTimeout(() => URL.revokeObjectURL(url), KEPT_MS);
  });
}
