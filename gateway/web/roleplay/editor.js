/**
 * A form over a record that may also change elsewhere: in another tab, or by a story's model.
 *
 * What is typed stays in the browser, field by field, until it is saved or discarded, and tabs
 * agree on it. A save lays those fields over the newest record, and stops once if one of them has
 * changed there too.
 */
/** @import { Child } from "../core/dom.js" */
/** @import { Resource } from "../core/resource.js" */
import { fill, h } from "../core/dom.js";
import { drafts, keptDraft } from "../core/drafts.js";
import { t } from "../core/language.js";
import { Refusal } from "../core/rpc.js";
import { button, form } from "../ui/controls.js";
import { openDialog } from "../ui/overlays.js";
import { shown } from "../ui/states.js";
import { Inputs, valueAt, withAt } from "./inputs.js";

/** @typedef {Record<string, {from: unknown, to: unknown}>} Typed */

/** @param {unknown} a @param {unknown} b */
const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/** @param {any} record @param {Typed} typed */
const laidOver = (record, typed) =>
  Object.entries(typed).reduce((all, [key, { to }]) => withAt(all, key, to), record);

/** What saves each editor that is on the page, by its key. @type {Map<string, () => Promise<void>>} */
const onPage = new Map();

/** The keys of a record and of its parts that hold unsaved changes. @param {string} key */
const unsavedUnder = (key) =>
  drafts
    .names()
    .filter((name) => name.startsWith(`typed:${key}`))
    .map((name) => name.slice("typed:".length));

/**
 * For what the host does with the saved record. Asks first, if that is not what the Human sees.
 * @param {string} key @param {() => unknown} goOn
 */
export function onceSaved(key, goOn) {
  const unsaved = unsavedUnder(key);
  if (!unsaved.length) return goOn();
  const saves = unsaved.flatMap((each) => onPage.get(each) ?? []);
  const why =
    saves.length === unsaved.length
      ? t("Only what is saved will be used.", "只有已保存的内容才会被使用。")
      : t(
          "Some are in entries that are not open. Open and save them, or they will be left out.",
          "有些修改在未打开的条目里。请打开并保存，否则它们不会被包含。",
        );
  openDialog(t("You have unsaved changes", "有尚未保存的修改"), (close) => {
    const leave = () => {
      close();
      return goOn();
    };
    const action = async () => {
      for (const save of saves) await save();
      await leave();
    };
    const beside = [
      saves.length > 0 && button(t("Go on without them", "不保存，继续"), leave),
      button(t("Cancel", "取消"), close),
    ];
    const submit = saves.length
      ? t("Save and go on", "保存并继续")
      : t("Go on without them", "不保存，继续");
    return form({ submit, action, beside }, h("p", {}, why));
  });
}

/** What was typed into something that is now deleted. @param {string} key */
export function forgetTyped(key) {
  for (const each of unsavedUnder(key)) drafts.removeItem(`typed:${each}`);
}

/**
 * @template T
 * @param {AbortSignal} life
 * @param {object} how
 * @param {string} how.key Names the record in this browser.
 * @param {Resource<T>} how.source
 * @param {(data: T) => object} how.recordOf
 * @param {(inputs: Inputs, data: T) => Child} how.fields
 * @param {(record: any, newest: T) => Promise<unknown>} how.save
 * @param {string} [how.submit]
 */
export function editor(life, { key, source, recordOf, fields, save, submit }) {
  const typed = keptDraft(`typed:${key}`, /** @type {Typed} */ ({}));
  const body = h("div", { class: "stack" });
  const status = h("span", { class: "muted small", role: "status" });
  /** The record that the fields were drawn from. @type {any} */
  let seen;

  /** @param {string} name @param {unknown} to */
  const note = (name, to) => {
    const { [name]: earlier, ...others } = typed.now;
    const from = earlier ? earlier.from : valueAt(seen, name);
    typed.set(same(from, to) ? others : { ...others, [name]: { from, to } });
  };
  const draw = () => {
    const data = /** @type {T} */ (source.now.data);
    seen = recordOf(data);
    fill(body, fields(new Inputs(laidOver(seen, typed.now), note), data));
  };

  const commit = async () => {
    await source.reload();
    const { data, error } = source.now;
    if (error || !data) throw error;
    const [newest, sent] = [recordOf(data), typed.now];
    const fresh = Object.entries(sent).map(([name, { to }]) => [
      name,
      { from: valueAt(newest, name), to },
    ]);
    const clashes = Object.entries(sent).some(
      ([name, { from, to }]) => ![from, to].some((known) => same(known, valueAt(newest, name))),
    );
    if (clashes) {
      typed.set(Object.fromEntries(fresh));
      throw changedElsewhere();
    }
    await save(laidOver(newest, sent), data).catch((refusal) => {
      throw refusal.code === "conflict" ? changedElsewhere() : refusal;
    });
    seen = laidOver(seen, sent);
    const since = Object.entries(typed.now).filter(([name, each]) => each !== sent[name]);
    typed.set(
      Object.fromEntries(since.map(([name, { to }]) => [name, { from: valueAt(seen, name), to }])),
    );
    if (!since.length) status.textContent = t("Saved", "已保存");
  };

  onPage.set(key, commit);
  life.addEventListener("abort", () => onPage.get(key) === commit && onPage.delete(key));

  const discard = button(t("Discard changes", "放弃修改"), () => {
    typed.set({});
    draw();
    whole.querySelector("[role=alert]")?.setAttribute("hidden", "");
    /** @type {HTMLElement} */ (discard.previousSibling).focus();
  });
  const beside = [discard, status];
  /** @type {HTMLElement} */
  const whole = form({ submit: submit ?? t("Save", "保存"), action: commit, beside }, body);
  whole.classList.add("editor");
  typed.watch(life, (now) => {
    discard.hidden = !Object.keys(now).length;
    status.textContent = discard.hidden ? "" : t("Not saved yet", "尚未保存");
  });

  /** @param {any} event */
  const typedInAnotherTab = async (event) => {
    if (event.key !== `typed:${key}` || !seen) return;
    if (!event.newValue) await source.reload();
    draw();
  };
  drafts.addEventListener("storage", typedInAnotherTab, { signal: life });

  return shown(life, source, (data) => {
    const differs = !seen || !same(laidOver(recordOf(data), typed.now), laidOver(seen, typed.now));
    const inUse = document.hasFocus() && body.contains(document.activeElement);
    if (differs && !inUse) draw();
    return whole;
  });
}

function changedElsewhere() {
  const text = t(
    "This was changed elsewhere while you edited it. What you typed is still here. Save again to keep yours, or discard your changes to see the other.",
    "你编辑期间，这里的内容在别处被修改了。你输入的内容还在。再次保存会采用你的版本；放弃修改则可看到另一个版本。",
  );
  return new Refusal("changed-elsewhere", text);
}
