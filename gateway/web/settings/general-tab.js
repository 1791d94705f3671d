/** One form for all of the profile's settings. It sends only what was changed in it. */
/** @import { Words } from "./setting-words.js" */
import { h } from "../core/dom.js";
import { locale, t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { settings } from "../core/team.js";
import { field, form } from "../ui/controls.js";
import { section } from "../ui/page.js";
import { shown } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { SETTING_WORDS } from "./setting-words.js";

/** @typedef {string | number | boolean} Setting */
/** @typedef {{default: Setting, description?: string, minimum?: number, maximum?: number}} Schema */

/** @type {Record<string, Schema> | undefined} */
let described;

/** @param {AbortSignal} life */
export function generalTab(life) {
  const schemas = new Resource(life, async () => {
    described ??= (await call("rpc.discover", {})).components.schemas.Settings.properties;
    await settings.reload();
    if (!settings.now.data) throw settings.now.error;
    return /** @type {Record<string, Schema>} */ (described);
  });
  return shown(life, schemas, (data) => settingsForm(life, data));
}

/** @param {AbortSignal} life @param {Record<string, Schema>} schemas */
function settingsForm(life, schemas) {
  /** @type {Map<string, ReturnType<typeof settingField>>} */
  const fields = new Map();
  /** @param {[string, Words]} setting */
  const add = ([key, words]) => {
    fields.set(key, settingField(words, schemas[key]));
    return fields.get(key)?.element;
  };
  const sections = SETTING_WORDS.map(([heading, words]) =>
    section(heading, null, Object.entries(words).map(add)),
  );
  const others = Object.entries(schemas)
    .filter(([key]) => !fields.has(key))
    .map(([key, { description = "" }]) => add([key, [key.replaceAll("_", " "), description]]));
  if (others.length) sections.push(section(t("More", "其他"), null, others));

  const zones = Intl.supportedValuesOf("timeZone").map((value) => h("option", { value }));
  fields.get("time_zone")?.input.setAttribute("list", "time-zones");
  settings.watch(life, ({ data = {} }) => {
    for (const [key, value] of Object.entries(data)) fields.get(key)?.follow(value);
  });

  const action = async () => {
    const edited = [...fields].filter(([, each]) => each.isEdited());
    await call("settings.set", Object.fromEntries(edited.map(([key, each]) => [key, each.read()])));
    await settings.reload();
    toast(t("Saved.", "已保存。"));
  };
  const made = form(
    { submit: t("Save", "保存"), action },
    sections,
    h("datalist", { id: "time-zones" }, zones),
  );
  made.classList.add("setting-rows");
  return made;
}

/** @param {Words} words @param {Schema} schema */
function settingField([label, hint], { default: usual, minimum, maximum }) {
  const input = h("input", { autocomplete: "off" });
  let note = hint;
  if (typeof usual === "boolean") input.type = "checkbox";
  if (typeof usual === "number") {
    Object.assign(input, { type: "number", required: true, min: minimum, max: maximum });
    const number = usual.toLocaleString(locale);
    note = t(`${hint} Default: ${number}.`, `${hint}默认 ${number}。`);
  }
  const read = () => {
    if (input.type === "checkbox") return input.checked;
    return input.type === "number" ? input.valueAsNumber : input.value.trim();
  };
  /** @type {Setting | undefined} */
  let saved;
  const isEdited = () => saved !== undefined && read() !== saved;
  /** A change made elsewhere shows at once, unless it would undo an edit. @param {Setting} value */
  const follow = (value) => {
    if (value !== saved && !isEdited()) {
      Object.assign(input, typeof value === "boolean" ? { checked: value } : { value });
    }
    saved = value;
  };
  return { element: field(label, input, note), input, read, isEdited, follow };
}
