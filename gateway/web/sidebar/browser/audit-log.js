/** The audit trail, in sentences. */
/** @import { DeviceAuditEntry } from "../../protocol.js" */
import { botName } from "../../cards/headline.js";
import { h } from "../../core/dom.js";
import { counted, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { liveList } from "../../ui/live-list.js";
import { dotted, tag } from "../../ui/text.js";
import { entry, part } from "../parts.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  off: t("turned Browser Access off", "关闭了浏览器权限"),
  pause: t("paused the browser", "暂停了浏览器"),
  resume: t("handed the browser back", "交还了浏览器"),
  open: t("opened a page", "打开了页面"),
  observe: t("read the page", "读取了页面"),
  click: t("clicked", "点击了页面"),
  "click double": t("double-clicked", "双击了页面"),
  "click right": t("right-clicked", "右键点击了页面"),
  "click hover": t("pointed at something", "悬停在某个元素上"),
  select: t("chose from a list", "在列表中做了选择"),
  scroll: t("scrolled", "滚动了页面"),
  wait: t("waited for the page", "等待了页面"),
  screenshot: t("took a screenshot", "截了图"),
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
  "browser-paused": t("Held by Pause", "因暂停未完成"),
  "browser-off": t("Access was off", "权限已关闭"),
  "browser-stopped": t("Stopped", "已停止"),
  "browser-gone": t("Browser ended", "浏览器已退出"),
  "no-browser": t("No browser", "没有浏览器"),
  "private-address": t("Closed address", "地址不可访问"),
  "observe-first": t("Had to look first", "需先查看页面"),
  "stale-ref": t("Page had changed", "页面已变化"),
  timeout: t("Timed out", "超时"),
  denied: t("Denied", "已拒绝"),
  cancelled: t("Cancelled", "已取消"),
};

/** @param {AbortSignal} life @param {string} bot_id */
export function auditLog(life, bot_id) {
  /** @param {string | null} cursor */
  const page = (cursor) => call("browser.audit", { bot_id, cursor, limit: 20 });
  const label = t("What was done", "操作记录");
  const list = liveList(life, new Pages(life, page, ["browser"]), {
    label,
    rows: (all) => all.flatMap((each) => each.entries),
    keyOf: (each) => each.entry_id,
    build: row,
    none: t("Nothing yet.", "还没有记录。"),
  });
  return part(label, null, list);
}

/** @param {DeviceAuditEntry} done */
function row(done) {
  const who = done.session_id ? `${botName(done.bot_id)} ` : t("You ", "你");
  const failed = done.outcome && done.outcome !== "ok";
  const made = entry({
    title: who + describeAction(done),
    tags: [
      failed && tag(FAILURES[done.outcome ?? ""] ?? t("Failed", "失败"), "warn"),
      !done.outcome && tag(t("No result yet", "尚无结果")),
    ],
    lines: [h("div", { class: "clip", title: done.url }, dotted(moment(done.at), done.url))],
  });
  made.classList.add("audit-entry");
  return made;
}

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
    case "type":
      return (
        t("typed ", "输入了 ") + counted(Number.parseInt(what, 10) || 0, "character", "个字符")
      );
    case "press_key":
      return what ? t(`pressed ${what}`, `按了 ${what}`) : t("pressed a key", "按了一个键");
    case "upload":
      return t(`uploaded ${what}`, `上传了 ${what}`);
    default:
      return ACTIONS[`${action} ${what}`] ?? ACTIONS[action] ?? dotted(action, what);
  }
}
