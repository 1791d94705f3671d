/** What a bot may do unasked, and every call that needed approval. */
/** @import { Value } from "../core/value.js" */
/** @import { Approval, ApprovalRule, Bot } from "../protocol.js" */
import { describePower, describeWish, TO_FOLDER } from "../cards/approval.js";
import { BY_RESTART, VERDICTS } from "../chat/notice-row.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { patch } from "../core/patch.js";
import { Pages, Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button, field } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, tag, titled } from "../ui/text.js";

const PAGE = 20;
const UNSEEN = /[^\P{C}\n\t]|[^\P{Z} ]/gu;

/** With what a reader would not see spelled out, as on the card. @param {string} input */
const visible = (input) =>
  input
    .replace(TO_FOLDER, "cd $1 &&\n")
    .replace(UNSEEN, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function approvalsTab(life, bot) {
  const access = h("div");
  bot.watch(life, (now) => patch(access, fullAccess(now)));
  return [
    section(
      t("Saved rules", "已保存的规则"),
      t(
        "What you chose to allow again. A rule for anything but a site holds only while the bot has the folders that it had then.",
        "你选择过继续允许的操作。除网站规则外，规则只在 Bot 的文件夹权限不变时有效。",
      ),
      rules(life, bot.now.bot_id),
    ),
    section(t("Full access", "完全访问"), null, access),
    section(t("History", "审批记录"), null, audit(life, bot.now.bot_id)),
  ];
}

/** @param {AbortSignal} life @param {string} bot_id */
function rules(life, bot_id) {
  const found = new Resource(life, () => call("approval_rule.list", { bot_id }), ["approvals"]);
  return liveList(life, found, {
    label: t("Saved rules", "已保存的规则"),
    look: "list",
    rows: (data) => data.rules,
    keyOf: (rule) => rule.rule_id,
    build: ruleRow,
    none: t("There are no rules.", "还没有规则。"),
  });
}

/** @param {ApprovalRule} rule */
function ruleRow(rule) {
  const { rule_id, input, scope, created_at, is_prefix } = rule;
  const some = is_prefix
    ? t("Those that begin so", "这样开头的命令")
    : t("Only this one", "仅限这一条");
  const reach = input === null ? t("Whatever they do", "无论内容") : some;
  /** @type {Record<string, string>} */
  const holders = {
    orchestrator: t("By the bot itself", "由 Bot 自己执行"),
    assignment: t("By its Assignments", "由它的任务执行"),
    session: t("In one Session", "仅在一个会话中"),
    audience: t("For one conversation", "仅限一个对话"),
    bot: t("In all its work", "在它的所有工作中"),
  };
  const who = holders[scope.split(" ")[0]];
  return h(
    "li",
    { class: "stack" },
    h(
      "div",
      { class: "row" },
      titled(describePower(rule), facts(reach, who, moment(created_at))),
      button(t("Remove", "删除"), () => call("approval_rule.remove", { rule_id })),
    ),
    input !== null && h("pre", { dir: "ltr" }, visible(input)),
  );
}

/** @param {Bot} bot */
function fullAccess({ bot_id, name, full_access }) {
  const risk = t(
    "Its new Assignments can do whatever your account can, with no sandbox and without asking. Any web page or file that they read could make them change, delete or send your files. Use this only on a machine that you can afford to lose.",
    "它新建的任务可以做你的账户能做的任何事，没有沙箱，也不会询问你。它们读到的任何网页或文件，都可能诱使它们修改、删除或外传你的文件。请只在丢得起的机器上使用。",
  );
  const turnOn = () =>
    openForm(
      {
        title: t(`Give ${name} full access?`, `给 ${name} 完全访问权限？`),
        submit: t("Give full access", "授予完全访问"),
        danger: true,
        action: () => call("bot.set_full_access", { bot_id, enabled: true, accept_risk: true }),
      },
      h("p", {}, risk),
      field(
        t("I accept this risk", "我愿意承担这个风险"),
        h("input", { type: "checkbox", required: true }),
      ),
    );
  const turnOff = () => call("bot.set_full_access", { bot_id, enabled: false });
  const off = t(
    "Off. Its Assignments keep to their folders, and ask you for anything more.",
    "未开启。它的任务只能使用各自的文件夹，超出范围会先询问你。",
  );
  return h(
    "div",
    { class: "setting" },
    full_access
      ? h("p", { class: "problem" }, h("strong", {}, t("On. ", "已开启。")), risk)
      : h("p", { class: "muted" }, off),
    full_access ? button(t("Turn off", "关闭"), turnOff) : button(t("Turn on…", "开启…"), turnOn),
  );
}

/** @param {AbortSignal} life @param {string} bot_id */
function audit(life, bot_id) {
  const pages = new Pages(
    life,
    (cursor) => call("approval.audit", { bot_id, limit: PAGE, cursor }),
    ["approvals"],
  );
  return liveList(life, pages, {
    label: t("History", "审批记录"),
    look: "list audit",
    rows: (all) => all.flatMap((page) => page.approvals),
    keyOf: (approval) => approval.approval_id,
    build: auditRow,
    none: t("Nothing has needed approval yet.", "还没有需要审批的操作。"),
  });
}

/** @param {Approval} approval */
function auditRow({ bot_id, state, decided_by, asked_at, title, input }) {
  /** @type {Record<string, string>} */
  const deciders = {
    restart: BY_RESTART,
    human: t("By you", "由你决定"),
    "full-access": t("By full access", "由完全访问放行"),
  };
  const by = decided_by && (deciders[decided_by] ?? t("By a rule", "由规则放行"));
  const summary = h(
    "summary",
    {},
    tag(...(VERDICTS[state] ?? [t("Waiting for you", "等你处理"), "warn"])),
    h("code", { class: "clip grow", dir: "ltr" }, visible(input.slice(0, 200))),
    h("span", { class: "muted small" }, by && `${by} · `, moment(asked_at)),
  );
  const asked = note(describeWish(bot_id, title));
  return h("li", {}, h("details", {}, summary, asked, h("pre", { dir: "ltr" }, visible(input))));
}
