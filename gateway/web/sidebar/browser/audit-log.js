/** The audit trail, in sentences. */
/** @import { DeviceAuditEntry } from "../../protocol.js" */
import { t } from "../../core/language.js";
import { describeGesture, trail } from "../viewer/trail.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  off: t("turned Browser Access off", "关闭了浏览器权限"),
  pause: t("paused the browser", "暂停了浏览器"),
  resume: t("handed the browser back", "交还了浏览器"),
  "share read": t("shared a tab to read", "共享了一个标签页（只读）"),
  "share control": t("shared a tab to control", "共享了一个标签页（可操作）"),
  "share profile": t("shared your whole browser profile", "共享了整个浏览器配置"),
  unshare: t("stopped sharing", "停止了共享"),
  "unshare navigated": t(
    "no longer share the tab: it left its page",
    "的共享已结束：标签页离开了页面",
  ),
  "unshare closed": t("no longer share the tab: it was closed", "的共享已结束：标签页已关闭"),
  "unshare disconnected": t("no longer share the tab: the link ended", "的共享已结束：连接中断"),
  open: t("opened a page", "打开了页面"),
  observe: t("read the page", "读取了页面"),
  select: t("chose from a list", "在列表中做了选择"),
  wait: t("waited for the page", "等待了页面"),
  ask_sign_in: t("asked you to sign in", "请你登录"),
  "dialog accept": t("accepted a dialog", "确认了对话框"),
  "dialog dismiss": t("dismissed a dialog", "取消了对话框"),
  tabs: t("listed its tabs", "查看了标签页"),
  "tabs select": t("switched tabs", "切换了标签页"),
  "tabs close": t("closed a tab", "关闭了标签页"),
  "tabs back": t("went back", "后退了一页"),
  "tabs forward": t("went forward", "前进了一页"),
  "tabs reload": t("reloaded the page", "刷新了页面"),
};

/** @type {Record<string, string>} */
const FAILURES = {
  "browser-gone": t("Browser ended", "浏览器已退出"),
  "browser-away": t("Your browser was away", "你的浏览器未连接"),
  "not-shared": t("Not shared", "未共享"),
  "sharing-ended": t("Sharing ended", "共享已结束"),
  "no-browser": t("No browser", "没有浏览器"),
  "private-address": t("Closed address", "地址不可访问"),
  "stale-ref": t("Page had changed", "页面已变化"),
  timeout: t("Timed out", "超时"),
};

/** @param {AbortSignal} life @param {string} botId */
export const auditLog = (life, botId) => trail(life, "browser", botId, describeAction, FAILURES);

/** A ref means nothing to a person, so it is left out. @param {DeviceAuditEntry} done */
function describeAction({ action, detail }) {
  const what = detail.replace(/^ref \d+(, )?/, "");
  switch (action) {
    case "on": {
      const [profile, ...hosts] = what.split(" ");
      return (
        t(`gave access with the profile ${profile}`, `开启了权限，配置为 ${profile}`) +
        (hosts.length ? t(`, also to ${hosts.join(", ")}`, `，并开放 ${hosts.join("、")}`) : "")
      );
    }
    case "reset":
      return t(`reset the profile ${what}`, `重置了配置 ${what}`);
    case "upload":
      return t(`uploaded ${what}`, `上传了 ${what}`);
    default:
      return ACTIONS[`${action} ${what}`] ?? ACTIONS[action] ?? describeGesture(action, what);
  }
}
