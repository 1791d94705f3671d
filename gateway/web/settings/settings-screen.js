/** @import { Child } from "../core/dom.js" */
import { component, fill } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { providersTab } from "../providers/providers-tab.js";
import { pageBody, topBar } from "../ui/page.js";
import { tabBar } from "../ui/tab-bar.js";
import { appearanceTab } from "./appearance-tab.js";
import { backupTab } from "./backup-tab.js";
import { generalTab } from "./general-tab.js";
import { importTab } from "./import-tab.js";
import { machinesTab } from "./machines-tab.js";
import { modelsTab } from "./models-tab.js";
import { presetsTab } from "./presets-tab.js";
import { searchTab } from "./search-tab.js";
import { storageTab } from "./storage-tab.js";
import { systemTab } from "./system-tab.js";

/** @type {[name: string, label: string, make: (life: AbortSignal, path: string[]) => Child][]} */
const TABS = [
  ["general", t("General", "通用"), generalTab],
  ["appearance", t("Appearance", "外观"), appearanceTab],
  ["models", t("Models and keys", "模型与密钥"), modelsTab],
  ["presets", t("Model Presets", "模型预设"), presetsTab],
  ["search", t("Web search", "网页搜索"), searchTab],
  ["platforms", t("Platforms", "平台"), providersTab],
  ["machines", t("Machines", "机器"), machinesTab],
  ["storage", t("Storage", "存储"), storageTab],
  ["backup", t("Backup", "备份"), backupTab],
  ["import", t("Import a bot", "导入 Bot"), importTab],
  ["system", t("System", "系统"), systemTab],
];

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("settings-screen", (self, life, { path }) => {
  const [chosen = "general", ...rest] = path;
  const make = TABS.find(([name]) => name === chosen)?.[2];
  if (!make) return go(href(["settings"]), { replace: true });
  const bar = tabBar({
    label: t("Parts of the settings", "设置分类"),
    links: TABS.map(([name, label]) => [href(["settings", name]), label, name === chosen]),
  });
  fill(self, topBar(t("Settings", "设置")), bar, pageBody(make(life, rest)));
});
export default screen;
