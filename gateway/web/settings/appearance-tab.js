/** @import { Value } from "../core/value.js" */
import { h } from "../core/dom.js";
import { chosenLanguage, t } from "../core/language.js";
import { theme } from "../core/theme.js";
import { field, select } from "../ui/controls.js";
import { section } from "../ui/page.js";

/** @param {AbortSignal} life */
export function appearanceTab(life) {
  /** @param {Value<string>} preference @param {[string, string][]} options */
  const chooser = (preference, options) => {
    const control = select(options, "", { onchange: () => preference.set(control.value) });
    preference.watch(life, (value) => Object.assign(control, { value }));
    return control;
  };
  const themes = chooser(theme, [
    ["", t("Follow the system", "跟随系统")],
    ["light", t("Light", "浅色")],
    ["dark", t("Dark", "深色")],
  ]);
  const languages = chooser(chosenLanguage, [
    ["", t("Follow the browser", "跟随浏览器")],
    ["en", "English"],
    ["zh", "中文"],
  ]);
  const languageHint = t(
    "This does not change the language that bots use.",
    "不影响 Bot 回复所用的语言。",
  );
  return h(
    "div",
    { class: "setting-rows" },
    section(
      t("Appearance", "外观"),
      t("These apply at once, in this browser only.", "立即生效，仅对这个浏览器有效。"),
      field(t("Theme", "主题"), themes),
      field(t("Language", "语言"), languages, languageHint),
    ),
  );
}
