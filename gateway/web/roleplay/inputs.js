/** The fields of a form, each bound to a key of one record. A key may be a path, such as `a.b`. */
/** @import { Child } from "../core/dom.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { button, field, iconButton, select } from "../ui/controls.js";

/** @typedef {{hint?: string} & Record<string, any>} More A hint, and attributes of the control. */

const PATTERN = /^\/(\\.|[^/\\])+\/[a-z]*$/;
const WORD = /\s*\/(?:\\.|[^/\\])+\/[a-z]*\s*(?=[,，]|$)|(?:\\[,，]|[^,，])+/g;

/** @param {any} record @param {string} key */
export const valueAt = (record, key) =>
  key.split(".").reduce((inner, part) => inner?.[part], record);

/** @param {any} record @param {string} key @param {unknown} value @returns {any} */
export function withAt(record, key, value) {
  const [first, ...rest] = key.split(".");
  return { ...record, [first]: rest.length ? withAt(record[first], rest.join("."), value) : value };
}

export class Inputs {
  #changed;

  /** @param {any} record @param {(key: string, value: any) => void} [changed] */
  constructor(record, changed = () => {}) {
    this.record = record;
    this.#changed = changed;
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    this.record = withAt(this.record, key, value);
    this.#changed(key, value);
  }

  /** @param {string} key @param {string} label @param {More} [more] */
  line(key, label, { hint, ...props } = {}) {
    const box = h("input", { value: valueAt(this.record, key), dir: "auto", ...props });
    box.autocomplete = "off";
    return this.#bind(key, label, hint, box, () => box.value);
  }

  /** @param {string} key @param {string} label @param {More} [more] */
  text(key, label, { hint, ...props } = {}) {
    const box = h("textarea", { rows: 3, class: "roomy-text", dir: "auto", ...props });
    box.value = valueAt(this.record, key) ?? "";
    return this.#bind(key, label, hint, box, () => box.value);
  }

  /** Empty is null, which only one with a placeholder allows. @param {string} key @param {string} label @param {More} [more] */
  number(key, label, { hint, ...props } = {}) {
    const usual = { type: "number", min: 0, max: 2 ** 31, required: !props.placeholder };
    const box = h("input", { ...usual, value: valueAt(this.record, key), ...props });
    return this.#bind(key, label, hint, box, () => (box.value ? box.valueAsNumber : null));
  }

  /** @param {string} key @param {string} label @param {More} [more] */
  check(key, label, { hint } = {}) {
    const box = h("input", { type: "checkbox", checked: !!valueAt(this.record, key) });
    return this.#bind(key, label, hint, box, () => box.checked);
  }

  /** @param {string} key @param {string} label @param {[unknown, string][]} options @param {More} [more] */
  choice(key, label, options, { hint, ...props } = {}) {
    const now = valueAt(this.record, key) ?? null;
    const known = options.some(([value]) => value === now);
    const all = known ? options : [...options, [now, t("(deleted)", "（已删除）")]];
    const listed = all.map(([value, name]) => [JSON.stringify(value), name]);
    const box = select(/** @type {[string, string][]} */ (listed), JSON.stringify(now), props);
    return this.#bind(key, label, hint, box, () => JSON.parse(box.value));
  }

  /** Parted by commas, but for those in a /pattern/ or after `\`. @param {string} key @param {string} label @param {More} [more] */
  words(key, label, { hint } = {}) {
    /** @type {string[]} */
    const words = valueAt(this.record, key) ?? [];
    const shown = words.map((word) => (PATTERN.test(word) ? word : word.replace(/[,，]/g, "\\$&")));
    const box = h("input", { value: shown.join(", "), dir: "auto", autocomplete: "off" });
    const read = () =>
      (box.value.match(WORD) ?? [])
        .map((word) => word.trim())
        .map((word) => (PATTERN.test(word) ? word : word.replace(/\\([,，])/g, "$1")))
        .filter(Boolean);
    return this.#bind(key, label, hint, box, read);
  }

  /**
   * A list to add to, order and remove from. `row` finds its item under the key `item`.
   * @param {string} key
   * @param {string} label
   * @param {object} how
   * @param {(row: Inputs, number: number) => Child} how.row
   * @param {string} how.add
   * @param {(items: any[]) => unknown} how.fresh Gives undefined if there is nothing to add.
   * @param {(item: any) => boolean} [how.stays]
   * @param {string} [how.hint]
   */
  list(key, label, { row, add, fresh, stays, hint }) {
    const rows = h("ol", { class: "stack" });
    /** @type {() => any[]} */
    const items = () => valueAt(this.record, key) ?? [];
    /** @param {any[]} changed @param {number} index @param {string} [control] */
    const become = (changed, index, control = "input, textarea, select") => {
      this.set(key, changed);
      draw();
      /** @type {HTMLElement} */ (rows.children[index]?.querySelector(control) ?? more).focus();
    };
    /** @param {any} item @param {number} index */
    const one = (item, index) => {
      /** @type {Inputs} */
      const inner = new Inputs({ item }, () =>
        this.set(key, items().with(index, inner.record.item)),
      );
      const others = () => items().toSpliced(index, 1);
      /** @param {"up" | "down"} way @param {string} name @param {number} to */
      const mover = (way, name, to) => {
        const move = () => become(others().toSpliced(to, 0, items()[index]), to, `[name=${way}]`);
        return iconButton(way, name, move, { name: way, disabled: !(to in items()) });
      };
      const remove = () => become(others(), -1);
      return h(
        "li",
        {},
        h("div", { class: "stack grow" }, row(inner, index + 1)),
        mover("up", t("Move up", "上移"), index - 1),
        mover("down", t("Move down", "下移"), index + 1),
        iconButton("close", t("Remove", "移除"), remove, { disabled: !!stays?.(item) }),
      );
    };
    const draw = () => {
      fill(rows, items().map(one));
      rows.hidden = !items().length;
      more.disabled = fresh(items()) === undefined;
    };
    const more = button(add, () => become([...items(), fresh(items())], items().length));
    draw();
    const note = hint && h("p", { class: "muted small" }, hint);
    return h(
      "fieldset",
      { class: "stack list-inputs" },
      h("legend", {}, label),
      note,
      rows,
      h("div", {}, more),
    );
  }

  /** @param {string} key @param {string} label @param {string | undefined} hint @param {HTMLElement} box @param {() => unknown} read */
  #bind(key, label, hint, box, read) {
    box.addEventListener("input", () => this.set(key, read()));
    return field(label, box, hint);
  }
}
