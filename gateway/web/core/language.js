import { preference } from "./value.js";

/** Empty follows the browser. The page is loaded again when it changes. */
export const chosenLanguage = preference("language", "");

export const language = chosenLanguage.now || (navigator.language.startsWith("zh") ? "zh" : "en");

/** The browser's own locale where that is the same language, so that dates look as they should. */
export const locale = navigator.language.startsWith(language) ? navigator.language : language;

/**
 * Both wordings stand where they are used, so neither can be missing or go stale alone.
 * @param {string} english
 * @param {string} chinese
 */
export function t(english, chinese) {
  return language === "zh" ? chinese : english;
}
