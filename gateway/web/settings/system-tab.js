/** @import { Finding, HostStatus } from "../protocol.js" */

import { fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { hostFetch, SignedOut } from "../core/host.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { href } from "../core/route.js";
import { call, link, Refusal } from "../core/rpc.js";
import { forgetPass, signIns } from "../core/sign-in.js";
import { newHistoryButton } from "../sidebar/memory/new-history.js";
import { button } from "../ui/controls.js";
import { copy } from "../ui/copy.js";
import { withoutCommands } from "../ui/errors.js";
import { section } from "../ui/page.js";
import { loading, shown, shownInPlace } from "../ui/states.js";
import { note, tag, titled } from "../ui/text.js";
import { actorTree } from "./actor-tree.js";

const POLL_MS = 1000;

/** @param {AbortSignal} life */
export function systemTab(life) {
  const status = new Resource(life, () => call("host.status", {}));
  const actors = new Resource(life, () => call("host.actors", {}));
  // Actors announce nothing, since that would cost each wake some time.
  const poll = setInterval(() => {
    if (document.hidden || link.now !== "online") return;
    status.reload();
    actors.reload();
  }, POLL_MS);
  life.addEventListener("abort", () => clearInterval(poll));

  return [
    section(t("Host", "主机"), null, shownInPlace(life, status, hostFacts)),
    checks(),
    section(
      t("Running now", "正在运行"),
      t(
        "The host's actors, live. A bot with nothing to do is not among them.",
        "主机内各个 Actor 的实时状态。空闲的 Bot 不在其中。",
      ),
      shown(life, actors, actorTree()),
    ),
    section(
      t("This browser", "这个浏览器"),
      t("To come back in, run “botharness open”.", "要重新登录，请运行 “botharness open”。"),
      h("div", {}, button(t("Sign out", "退出登录"), signOut)),
    ),
  ];
}

/** @param {HostStatus} status */
function hostFacts({ problem, version, started_at, home, pid, clients }) {
  const state = problem
    ? h("p", { class: "problem" }, t("It cannot reach its data. ", "暂时无法读写数据。"), problem)
    : tag(t("Running", "运行中"), "good");
  const rows = [
    [t("State", "状态"), state],
    [t("Version", "版本"), version],
    [t("Started", "启动时间"), moment(started_at)],
    [t("Data folder", "数据目录"), button(t("Copy its path", "复制路径"), () => copy(home))],
    [t("Process", "进程号"), pid],
    [t("Open connections", "当前连接数"), clients],
  ];
  const pairs = rows.map(([name, value]) => [
    h("dt", { class: "muted" }, name),
    h("dd", {}, value),
  ]);
  return h("dl", { class: "host-facts" }, pairs);
}

function checks() {
  const summary = h("p", { role: "status" });
  const results = h("div", { class: "contents" });
  const run = async () => {
    fill(summary);
    fill(results, loading());
    const { findings } = await call("host.check", {}).finally(() => fill(results));
    const faults = findings.filter((finding) => !finding.ok);
    const found = t(`To fix: ${faults.length}.`, `有 ${faults.length} 项需要处理。`);
    fill(summary, faults.length ? found : t("All is well.", "一切正常。"));
    const inOrder = [...faults, ...findings.filter((finding) => finding.ok)];
    const items = inOrder.map((finding) => findingItem(finding, run));
    fill(results, h("ul", { class: "list items" }, items));
  };
  return section(
    t("Checks", "检查"),
    t(
      "The database, the disk, the sandbox, Git, Memory, each Machine and each model, which gets one tiny call.",
      "检查数据库、磁盘、沙箱、Git、记忆、每台机器和每个模型（各做一次很小的调用）。",
    ),
    h("div", { class: "row" }, button(t("Run checks", "开始检查"), run), summary),
    results,
  );
}

/** @type {[subject: RegExp, tab: string][]} */
const FIXED_IN = [
  [/^Model/, "models"],
  [/^Machine/, "machines"],
  [/^(Disk|Storage)$/, "storage"],
  [/^Database$/, "backup"],
];

/** @param {Finding} finding @param {() => unknown} recheck */
function remedy({ subject, bot_id }, recheck) {
  if (bot_id && subject.startsWith("Memory")) return newHistoryButton(bot_id, recheck);
  const tab = FIXED_IN.find(([about]) => about.test(subject))?.[1];
  const path = tab ? ["settings", tab] : bot_id && ["bot", bot_id, "mcp"];
  const label = tab === "backup" ? t("Restore a backup", "恢复备份") : t("Open", "打开");
  return path && h("a", { class: "button", href: href(path) }, label);
}

/** @type {Record<string, string>} */
const IN_CHINESE = {
  Database: "数据库",
  Disk: "磁盘",
  Storage: "存储",
  Sandbox: "沙箱",
  Memory: "记忆",
  Models: "模型",
  Model: "模型",
  Machine: "机器",
};

/** @param {string} subject */
const nameOf = (subject) =>
  subject
    .replace(/^Memory of (.+)/, t("$&", "$1 的记忆"))
    .replace(/^MCP server (\S+) of (.+)/, t("$&", "$2 的 MCP 服务器 $1"))
    .replace(/^\w+/, (it) => t(it, IN_CHINESE[it] ?? it));

/** @param {Finding} finding @param {() => unknown} recheck */
function findingItem(finding, recheck) {
  const { subject, ok, detail, fix, caution } = finding;
  const fine = caution ? tag(t("Your choice", "你的选择")) : tag(t("Fine", "正常"), "good");
  const advice = withoutCommands(fix ?? "");
  return h(
    "li",
    { class: "row" },
    titled(
      nameOf(subject),
      note(withoutCommands(detail)),
      advice && h("p", { class: "small" }, advice),
      fix && remedy(finding, recheck),
    ),
    ok ? fine : tag(t("Fix", "有问题"), "bad"),
  );
}

async function signOut() {
  const isOver = await hostFetch("/signout", "POST").then(
    (answer) => answer.ok,
    (error) => error instanceof SignedOut,
  );
  if (!isOver) {
    const text = t("You are still signed in. Try again.", "未能退出登录，请重试。");
    throw new Refusal("not-signed-out", text);
  }
  await forgetPass();
  signIns.postMessage("out");
  location.reload();
}
