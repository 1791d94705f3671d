/** What takes the space, and a way to clear each part that may go. */
/** @import { ScratchFolder, Storage, StorageKind, StoragePart } from "../protocol.js" */
import { h } from "../core/dom.js";
import { bytes, moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { shown } from "../ui/states.js";
import { facts, note, titled } from "../ui/text.js";
import { toast } from "../ui/toast.js";

const STAYS = t("Kept until you delete them.", "除非你删除，否则一直保留。");
const EXPIRES = t(
  "These can be made again, and expire by themselves.",
  "可以重新生成，会自动过期。",
);

/** @type {Record<StorageKind, [title: string, hint?: string]>} */
const WORDS = {
  messages: [t("Messages", "消息"), STAYS],
  logs: [
    t("Session logs", "会话日志"),
    t("Kept for ever. The old ones are compressed.", "永久保留，较早的部分会被压缩。"),
  ],
  database: [t("The rest of the database", "数据库的其余部分")],
  memory: [t("Memory", "记忆"), t("Files and their history.", "文件及其历史。")],
  checkpoints: [
    t("Dropped checkpoints", "已丢弃的检查点"),
    t("Nothing can use them any more. They expire by themselves.", "已无法再使用，会自动过期。"),
  ],
  attachments: [t("Attachments", "附件"), STAYS],
  output: [t("Long output and fetched pages", "长输出和抓取的网页"), EXPIRES],
  saved: [
    t("Downloads and replaced files", "下载的文件和被覆盖的旧文件"),
    t(
      "What bots downloaded, and copies of files that they wrote over.",
      "Bot 下载的文件，以及它们覆盖文件前留下的副本。",
    ),
  ],
  scratch: [
    t("Scratch folders", "临时文件夹"),
    t(
      "Where Assignments work. Only those of finished ones can go.",
      "任务的工作目录。只有已结束任务的才能清理。",
    ),
  ],
  browser: [t("Browser profiles", "浏览器配置")],
  computer: [t("Desktops' home folders", "桌面的主文件夹")],
  mcp: [t("MCP servers' folders", "MCP 服务器的文件夹")],
  other: [t("Skills, the log and the rest", "技能、日志及其他")],
};

/** @typedef {(asked: Promise<{bytes: number}>) => Promise<void>} Clearing */

/** @param {AbortSignal} life */
export function storageTab(life) {
  const storage = new Resource(life, () => call("storage.get", {}));
  /** @type {Clearing} */
  const clearing = async (asked) => {
    const freed = bytes((await asked).bytes);
    toast(t(`Freed ${freed}.`, `已释放 ${freed}。`));
    await storage.reload();
  };
  return shown(life, storage, (data) => [
    parts(data, clearing),
    data.scratch.length > 0 && scratch(data, clearing),
    data.bots.length > 1 && bots(data),
  ]);
}

/** @param {Storage} storage @param {Clearing} clearing */
function parts(storage, clearing) {
  const [used, free] = [bytes(storage.bytes), bytes(storage.free_bytes)];
  /** @param {StoragePart} part */
  const row = ({ kind, bytes: size, clearable }) => {
    const [title, hint] = WORDS[kind];
    const clear = () => clearing(call("storage.clear", { kinds: [kind], before: storage.before }));
    const action =
      kind === "scratch" || kind === "saved" ? () => ask(title, clearable, clear) : clear;
    const label = t(`Clear ${bytes(clearable)}`, `清理 ${bytes(clearable)}`);
    return h(
      "li",
      { class: "row" },
      titled(title, facts(bytes(size), hint)),
      clearable > 0 && button(label, action),
    );
  };
  return section(
    t("Storage", "存储"),
    t(
      `Your data takes ${used}. Its disk has ${free} free.`,
      `数据共占用 ${used}，磁盘还剩 ${free}。`,
    ),
    h("ul", { class: "list items" }, storage.parts.filter((part) => part.bytes).map(row)),
    note(
      h(
        "a",
        { href: href(["settings", "general"]) },
        t("Set how long things are kept", "设置保留时间"),
      ),
    ),
  );
}

/** @param {Storage} storage @param {Clearing} clearing */
function scratch({ scratch: folders, scratch_count: count }, clearing) {
  /** @param {ScratchFolder} folder */
  const row = ({ assignment_id, purpose, finished_at, path, bytes: size }) => {
    const clear = () => clearing(call("storage.clear_scratch", { assignment_id }));
    return h(
      "li",
      { class: "row" },
      titled(purpose, facts(bytes(size), moment(finished_at)), note(path)),
      button(t("Delete", "删除"), () => ask(purpose, size, clear)),
    );
  };
  const some = t(
    `The largest ${folders.length} of ${count}.`,
    `共 ${count} 个，这里是最大的 ${folders.length} 个。`,
  );
  return section(
    t("Finished Assignments", "已结束的任务"),
    count > folders.length ? some : null,
    h("ul", { class: "list items" }, folders.map(row)),
  );
}

/** @param {Storage} storage */
const bots = (storage) =>
  section(
    t("By bot", "按 Bot 统计"),
    t(
      "Memory, scratch folders and output, the largest first.",
      "记忆、临时文件夹和输出，从大到小排列。",
    ),
    h(
      "ul",
      { class: "list items" },
      storage.bots.map((bot) => h("li", { class: "row" }, titled(bot.name), bytes(bot.bytes))),
    ),
  );

/** @param {string} what @param {number} size @param {() => unknown} clear */
const ask = (what, size, clear) =>
  confirm(
    t(`Delete ${bytes(size)} for good?`, `永久删除 ${bytes(size)}？`),
    t(
      `${what}: this may hold someone's result, and cannot be undone.`,
      `${what}：其中可能有工作成果，删除后无法恢复。`,
    ),
    t("Delete", "删除"),
    clear,
  );
