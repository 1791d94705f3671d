/** @import { TransferStatus } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { button, field, form } from "../../ui/controls.js";
import { downloadLink } from "../../ui/download.js";
import { confirm, openForm } from "../../ui/overlays.js";
import { section } from "../../ui/page.js";
import { progressBar } from "./progress.js";
import { destination } from "./saving.js";

/** Every list on the page was read from a profile that has just stopped or started. */
const startOver = () => location.reload();

export function moveOut() {
  const title = t("Move to another host", "迁移到另一台主机");
  const ask = () => {
    const to = destination(t("Put the file in", "文件保存到"));
    const progress = progressBar();
    const action = () =>
      progress
        .during(t("Packing…", "正在打包…"), () => call("transfer.start", { path: to.path() }))
        .then(startOver);
    const effect = t(
      "Every bot stops here, and stays stopped. You can call the move off until a bot is activated on the new host.",
      "这里的所有 Bot 都会停止，且不再运行。在新主机上激活 Bot 之前，可以取消迁移。",
    );
    const how = { title, submit: t("Stop and pack", "停止并打包"), action, danger: true };
    openForm(how, h("p", {}, effect), to.fields, progress.element);
  };
  return section(
    title,
    t(
      "Unlike a backup, a move stops this host's bots for good, so that no bot answers twice.",
      "与备份不同，迁移会永久停止这台主机上的 Bot，以免重复回复。",
    ),
    h("div", {}, button(t("Start a move…", "开始迁移…"), ask)),
  );
}

/** @param {TransferStatus} status */
export function departed({ url }) {
  const first = url
    ? h("a", downloadLink(url), t("Download the profile's file", "下载配置文件"))
    : t("Copy the file that was written to the new host.", "把生成的文件复制到新主机。");
  const steps = [
    first,
    t(
      "On the new host, restore it under Settings, Backup. Do so on one host only.",
      "在新主机的“设置 › 备份”中恢复它。只能在一台主机上恢复。",
    ),
    t("Enter your keys there, and activate each bot.", "在那里填写密钥，并逐个激活 Bot。"),
  ];
  const code = h("input", { required: true, autocomplete: "off" });
  const never = h("input", { type: "checkbox" });
  never.onchange = () => Object.assign(code, { required: !never.checked });
  const action = () =>
    call("transfer.cancel", { code: never.checked && !code.value ? null : code.value }).then(
      startOver,
    );
  const risk = t(
    "If it is restored anywhere, now or later, two hosts speak as your bots. Delete every copy.",
    "只要它在任何地方被恢复，就会有两台主机以你的 Bot 的身份发言。请删除所有副本。",
  );
  return [
    section(
      t("This profile has moved out", "此配置已迁出"),
      t("Its bots no longer run here.", "它的 Bot 不再在这里运行。"),
      h(
        "ol",
        {},
        steps.map((step, index) => h("li", {}, `${index + 1}. `, step)),
      ),
    ),
    section(
      t("Call the move off", "取消迁移"),
      t(
        "Give the profile back on the new host, which then shows a code.",
        "在新主机上交还此配置，那里会显示一个代码。",
      ),
      form(
        { submit: t("Run here again", "重新在这里运行"), action },
        field(t("Code from the new host", "新主机给出的代码"), code),
        field(t("The file was never restored", "文件从未被恢复"), never, risk),
      ),
    ),
  ];
}

/** @param {TransferStatus} status */
export function arrived({ transfer_id }) {
  const title = t("Give the profile back", "交还配置");
  const action = () => call("transfer.release", { transfer_id: transfer_id ?? "" }).then(startOver);
  const effect = t(
    "It will never run here. You get a code that lets the old host run again.",
    "它将不能再在这里运行。你会得到一个代码，用来让旧主机重新运行。",
  );

  return section(
    t("This profile has moved here", "此配置已迁入"),
    t(
      "You can call the move off until you activate a bot or connect an account.",
      "在激活 Bot 或连接账号之前，可以取消迁移。",
    ),
    h(
      "div",
      {},
      button(`${title}…`, () => confirm(title, effect, t("Give it back", "交还"), action)),
    ),
  );
}

/** @param {TransferStatus} status */
export function released({ code }) {
  return section(
    t("This profile was given back", "此配置已交还"),
    t(
      "Enter this code on the old host, under Settings, Backup.",
      "请在旧主机的“设置 › 备份”中输入此代码。",
    ),
    h("p", {}, h("code", {}, code)),
  );
}
