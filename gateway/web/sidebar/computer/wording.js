/** @import { ComputerStatus, DeviceAuditEntry } from "../../protocol.js" */
import { t } from "../../core/language.js";
import { empty } from "../../ui/states.js";
import { describeGesture } from "../viewer/trail.js";
import { describePause } from "../viewer/viewer.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  off: t("turned Computer Access off", "关闭了电脑权限"),
  pause: t("paused the computer", "暂停了电脑"),
  resume: t("handed the computer back", "交还了电脑"),
  stop: t("stopped the desktop", "关闭了桌面"),
  erase: t("deleted the desktop's files", "删除了桌面的文件"),
  observe: t("read the desktop", "读取了桌面"),
  wait: t("waited", "等待了一会"),
  drag: t("dragged", "拖动了一次"),
  "window focus": t("switched windows", "切换了窗口"),
  "window maximize": t("maximized a window", "最大化了窗口"),
  "window close": t("closed a window", "关闭了窗口"),
};

/** @type {Record<string, string>} */
export const FAILURES = {
  "computer-gone": t("Desktop ended", "桌面已退出"),
  "no-desktop": t("No desktop", "没有可用的桌面"),
  "no-sandbox": t("No sandbox", "没有沙箱"),
  busy: t("Window was busy", "窗口无响应"),
  covered: t("Out of reach", "目标被遮挡"),
  "stale-ref": t("Window had changed", "窗口已变化"),
};

/** @param {string} target */
export function nameOf(target) {
  if (target === "sandbox") return t("A virtual desktop in the sandbox", "沙箱中的虚拟桌面");
  if (target === "screen") return t("The host's own screen", "主机自己的屏幕");
  const name = target.replace(/^machine:/, "");
  return t(`A virtual desktop on ${name}`, `${name} 上的虚拟桌面`);
}

/** @param {string} bot @param {ComputerStatus} status */
export const describeControl = (bot, { access, awaited }) =>
  access.paused ? describePause(bot, awaited, t("the computer", "电脑")) : "";

export const notRunning = () =>
  empty(
    t("The desktop is not running.", "桌面没有运行。"),
    t("It shows here, live, once the bot uses it.", "Bot 使用桌面时，会实时显示在这里。"),
  );

/** @param {DeviceAuditEntry} done */
export function describeAction({ action, detail }) {
  const what = detail.replace(/^ref \d+(, )?/, "");
  switch (action) {
    case "on":
      return t(`gave access: ${nameOf(what)}`, `开启了权限：${nameOf(what)}`);
    case "start":
      return t(`started ${what}`, `启动了 ${what}`);
    case "put_file":
      return t(`copied ${what} to the desktop`, `把 ${what} 复制到了桌面`);
    case "get_file":
      return t(`copied ${what} from the desktop`, `从桌面复制了 ${what}`);
    default:
      return ACTIONS[`${action} ${what}`] ?? ACTIONS[action] ?? describeGesture(action, what);
  }
}
