import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { putAt } from "../../core/upload.js";
import { Value } from "../../core/value.js";
import { field } from "../../ui/controls.js";
import { progressBar } from "./progress.js";

/**
 * Asks for a file on this device or on the host. `path` uploads the former, and the host keeps it
 * until `life` ends.
 * @param {AbortSignal} life @param {string} label @param {string} accept
 */
export function source(life, label, accept) {
  const chosen = h("input", { type: "file", accept });
  const typed = h("input", { required: true });
  const progress = progressBar();
  let used = false;
  life.addEventListener("abort", () => used && call("backup.discard", {}).catch(() => {}));
  // Whichever was given last counts.
  chosen.onchange = () => Object.assign(typed, { value: "", required: !chosen.value });
  typed.oninput = () => Object.assign(chosen, { value: "" });

  /** @param {File} file @returns {Promise<{path: string}>} */
  const upload = (file) =>
    progress.during(t("Uploading…", "正在上传…"), (report, running) => {
      const sent = new Value(0);
      sent.watch(running, (done) => report(done, file.size));
      return putAt("/backups", { file, sent });
    });
  const path = async () => {
    used = true;
    const file = chosen.files?.[0];
    return file ? (await upload(file)).path : typed.value;
  };
  const onHost = field(t("Or its path on the host", "或它在主机上的路径"), typed);
  return { fields: [field(label, chosen), onHost, progress.element], progress, path };
}
