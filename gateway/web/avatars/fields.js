/** The control for each field of a recipe. */
/** @import { Value } from "../core/value.js" */
/** @import { Recipe } from "../ui/drawing/recipes.js" */
/** @import { Field, Part } from "./wording.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { field } from "../ui/controls.js";
import { asSvg, WHOLE } from "../ui/drawing/output.js";
import { draw, PALETTES, PARTS, STEPS } from "../ui/drawing/recipes.js";
import { FIELD_NAMES, PART_NAMES } from "./wording.js";

/**
 * `shown` follows a slider or a colour picker as it moves, and `settled` once it is let go.
 * @typedef {{shown: Value<Recipe>, settled: Value<Recipe>}} Draft
 */

/** @param {Recipe} recipe @param {Field} name */
const read = (recipe, name) => `${/** @type {Record<string, unknown>} */ (recipe)[name]}`;

/** @param {Value<Recipe>} recipe @param {Field} name @param {string | number} value */
const write = (recipe, name, value) => recipe.set({ ...recipe.now, [name]: value });

/** @param {AbortSignal} life @param {Draft} draft @param {Field} name */
export function control(life, draft, name) {
  const parts = /** @type {Partial<Record<Field, object>>} */ (PARTS)[name];
  const colors = /** @type {Partial<Record<Field, string[]>>} */ (PALETTES)[name];
  if (parts) return partChoice(life, draft, name, /** @type {Part[]} */ (Object.keys(parts)));
  return colors ? colorChoice(life, draft, name, colors) : slider(life, draft, name);
}

/** @param {AbortSignal} life @param {Draft} draft @param {Field} name @param {string} value @param {string} title */
function option(life, { settled }, name, value, title) {
  const onchange = () => write(settled, name, value);
  const radio = h("input", { type: "radio", name, "aria-label": title, onchange });
  settled.watch(life, (now) => {
    radio.checked = read(now, name) === value;
  });
  return h("label", { title }, radio);
}

/** @param {Field} name @param {string} kind @param {HTMLElement[]} options */
const group = (name, kind, options) =>
  h("fieldset", {}, h("legend", {}, FIELD_NAMES[name]), h("div", { class: kind }, options));

/** Without what would hide the choice. @param {Recipe} recipe @param {Field} name @returns {Recipe} */
function uncovered(recipe, name) {
  if (name === "eyes" || name === "brows") return { ...recipe, glasses: "none" };
  const isHair = recipe.family === "person" && (name === "hair" || name === "fringe");
  return isHair ? { ...recipe, accessory: "none" } : recipe;
}

/** Each part is shown on the avatar as it is now. @param {AbortSignal} life @param {Draft} draft @param {Field} name @param {Part[]} parts */
function partChoice(life, draft, name, parts) {
  const options = parts.map((part) => {
    const label = option(life, draft, name, part, PART_NAMES[part]);
    draft.settled.watch(life, (now) => {
      label.querySelector("svg")?.remove();
      const isSmall = ["eyes", "mouth", "brows"].includes(name);
      label.append(
        asSvg(draw({ ...uncovered(now, name), [name]: part }), isSmall ? [22, 28, 56] : WHOLE),
      );
    });
    return label;
  });
  return group(name, "parts", options);
}

/** @param {AbortSignal} life @param {Draft} draft @param {Field} name @param {string[]} colors */
function colorChoice(life, draft, name, colors) {
  const swatches = colors.map((color, n) => {
    const label = option(life, draft, name, color, `${FIELD_NAMES[name]} ${n + 1}`);
    label.style.backgroundColor = color;
    return label;
  });
  const title = t("Any colour", "任意颜色");
  const picker = follow(life, draft, name, { type: "color", "aria-label": title });
  const any = h("label", { class: "any", title }, picker);
  draft.shown.watch(life, (now) =>
    any.classList.toggle("chosen", !colors.includes(read(now, name))),
  );
  return group(name, "swatches", [...swatches, any]);
}

/** @param {AbortSignal} life @param {Draft} draft @param {Field} name */
const slider = (life, draft, name) =>
  field(FIELD_NAMES[name], follow(life, draft, name, { type: "range", min: -STEPS, max: STEPS }));

/** @param {AbortSignal} life @param {Draft} draft @param {Field} name @param {Record<string, any>} props */
function follow(life, { shown, settled }, name, props) {
  const input = h("input", props);
  const value = () => (input.type === "range" ? input.valueAsNumber : input.value);
  input.oninput = () => write(shown, name, value());
  input.onchange = () => write(settled, name, value());
  settled.watch(life, (now) => {
    input.value = read(now, name);
  });
  return input;
}
