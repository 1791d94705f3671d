/** @import { Collect, Mode, PlatformInfo } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { describeRule, modeSelect } from "../sidebar/members/rule.js";
import { button, field, select } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, titled } from "../ui/text.js";
import { catalog } from "./account-detail.js";
import { COLLECTS } from "./wording.js";

/** @param {AbortSignal} life */
export function defaultsSection(life) {
  const title = t("Defaults for groups", "群聊的默认设置");

  return section(
    title,
    t(
      "They hold where neither you nor the bot has chosen. A DM or a mention always gets through.",
      "在你和 Bot 都没有另行设置时生效。私聊和提及总会送达。",
    ),
    liveList(life, catalog(life), {
      label: title,
      look: "list",
      rows: (all) => all.filter(({ platform }) => platform.capabilities.send !== false),
      keyOf: ({ platform }) => platform.name,
      build: defaultsRow,
    }),
  );
}

/** @param {PlatformInfo} info */
function defaultsRow(info) {
  const { title } = info.platform;
  const { collect = "mentions" } = info.defaults;
  const line = facts(COLLECTS[collect], collect === "all" && describeRule(info.defaults));
  return h(
    "li",
    { class: "row" },
    titled(title, line),
    button(t("Edit", "编辑"), () => openDefaults(info), {
      "aria-label": t(`Edit ${title}`, `编辑 ${title}`),
    }),
  );
}

/** @param {PlatformInfo} info */
function openDefaults({ platform, defaults }) {
  const collect = select(Object.entries(COLLECTS), defaults.collect);
  const mode = modeSelect(["all", "digest", "mentions", "silent"], defaults.mode);
  const number = { type: "number", required: true };
  const count = h("input", { ...number, min: 1, max: 100, value: defaults.count });
  const seconds = h("input", { ...number, max: 3600, step: "any", value: defaults.seconds });
  const action = () =>
    call("provider.set_defaults", {
      platform: platform.name,
      defaults: {
        collect: /** @type {Collect} */ (collect.value),
        mode: /** @type {Mode} */ (mode.value),
        count: count.valueAsNumber,
        seconds: seconds.valueAsNumber,
      },
    });
  const title = t(`Groups on ${platform.title}`, `${platform.title} 的群聊`);
  openForm(
    { title, submit: t("Save", "保存"), action },
    field(t("Keep", "保留"), collect),
    field(t("Attention to what does not mention the bot", "对未提及 Bot 的内容"), mode),
    field(t("A digest goes when this many wait", "汇总的累计条数"), count),
    field(t("Or after seconds", "或等待秒数"), seconds),
  );
}
