import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { confirm } from "../../ui/overlays.js";

/** The way out of a damaged Memory. @param {string} bot_id @param {() => unknown} then */
export function newHistoryButton(bot_id, then) {
  const title = t("Start a new history", "开始新的历史");
  const effect = t(
    "The files stay as they are. The old commits, branches and checkpoints are set aside on the host, and no longer shown here. Backups include them, and they are deleted only with the Memory. The new history has no remote.",
    "文件保持原样。旧的提交、分支和检查点会另存在主机上，不再在这里显示。备份会包含它们，只有删除这份记忆时才会一并删除。新的历史没有远程仓库。",
  );
  const start = async () => {
    await call("memory.new_history", { bot_id });
    then();
  };
  return button(`${title}…`, () => confirm(t(`${title}?`, `${title}？`), effect, title, start));
}
