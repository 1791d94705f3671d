import { h } from "../core/dom.js";
import { reconcile } from "../core/patch.js";

const MOST_AT_ONCE = 1000;
const byName = new Intl.Collator().compare;

/**
 * Fills a select with `first`, then `named` by name. A browser needs seconds for ten thousand
 * options, so a long list holds only the chosen one until somebody reaches for it.
 * @param {HTMLSelectElement} select
 * @param {string[][]} first Each is a value and its text.
 * @param {string[][]} named
 * @param {string} chosen
 */
export function offerOptions(select, first, named, chosen) {
  const waits = named.length > MOST_AT_ONCE && document.activeElement !== select;
  select.onfocus = waits ? () => offerOptions(select, first, named, select.value) : null;
  select.onpointerdown = waits ? () => select.focus() : null;
  const listed = waits ? named.filter(([value]) => value === chosen) : named;
  setOptions(select, [...first, ...listed.toSorted(([, a], [, b]) => byName(a, b))]);
  if (select.value !== chosen) select.value = chosen;
}

/** What is chosen stays so. @param {HTMLSelectElement} select @param {string[][]} options Each is a value and its text. */
export function setOptions(select, options) {
  /** @param {string[]} option */
  const build = ([value, text]) => h("option", { value }, text);
  reconcile(select, options, ([value]) => value, build);
}
