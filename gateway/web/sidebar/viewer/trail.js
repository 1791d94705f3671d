/** The audit trail of a browser or a computer. */
/** @import { DeviceAuditEntry } from "../../protocol.js" */
/** @import { Device } from "./preview.js" */
import { botName } from "../../chat/names.js";
import { h } from "../../core/dom.js";
import { counted, moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { liveList } from "../../ui/live-list.js";
import { dotted, tag } from "../../ui/text.js";
import { entry, part } from "../parts.js";

/** @type {Record<string, string>} */
const GESTURES = {
  click: t("clicked", "单击了一次"),
  "click double": t("double-clicked", "双击了一次"),
  "click right": t("right-clicked", "右键点击了一次"),
  "click hover": t("pointed at something", "悬停在某个元素上"),
  scroll: t("scrolled", "滚动了内容"),
  screenshot: t("took a screenshot", "截了图"),
};

/** Without the device's name. @type {Record<string, string>} */
const FAILURES = {
  paused: t("Held by Pause", "因暂停未完成"),
  off: t("Access was off", "权限已关闭"),
  stopped: t("Stopped", "已停止"),
  "observe-first": t("Had to look first", "需先查看"),
  denied: t("Denied", "已拒绝"),
  cancelled: t("Cancelled", "已取消"),
};

/**
 * @param {AbortSignal} life @param {Device} device @param {string} bot_id
 * @param {(done: DeviceAuditEntry) => string} describe @param {Record<string, string>} failures
 */
export function trail(life, device, bot_id, describe, failures) {
  /** @param {DeviceAuditEntry} done */
  const row = (done) => {
    const who = done.session_id ? `${botName(done.bot_id)} ` : t("You ", "你");
    const code = done.outcome ?? "";
    const why = failures[code] ?? FAILURES[code.replace(`${device}-`, "")] ?? t("Failed", "失败");
    const made = entry({
      title: who + describe(done),
      tags: [code ? code !== "ok" && tag(why, "warn") : tag(t("No result yet", "尚无结果"))],
      lines: [h("div", { class: "clip", title: done.url }, dotted(moment(done.at), done.url))],
    });
    made.classList.add("audit-entry");
    return made;
  };
  /** @param {string | null} cursor */
  const page = (cursor) => call(`${device}.audit`, { bot_id, cursor, limit: 20 });
  const label = t("What was done", "操作记录");
  const list = liveList(life, new Pages(life, page, [device]), {
    label,
    rows: (all) => all.flatMap((each) => each.entries),
    keyOf: (each) => each.entry_id,
    build: row,
    none: t("Nothing yet.", "还没有记录。"),
  });
  return part(label, null, list);
}

/** What is done alike on both. @param {string} action @param {string} what */
export function describeGesture(action, what) {
  if (action === "type")
    return t("typed ", "输入了 ") + counted(Number.parseInt(what, 10) || 0, "character", "个字符");
  if (action === "press_key")
    return what ? t(`pressed ${what}`, `按了 ${what}`) : t("pressed a key", "按了一个键");
  return GESTURES[`${action} ${what}`] ?? GESTURES[action] ?? dotted(action, what);
}
