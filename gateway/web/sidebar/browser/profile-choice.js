/** Picking a browser profile, or naming a new one. */
import { botName } from "../../chat/names.js";
import { h } from "../../core/dom.js";
import { locale, t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { field, select } from "../../ui/controls.js";
import { VERBATIM } from "../../ui/typing.js";

/** @param {string[]} botIds */
export const namesOf = (botIds) => new Intl.ListFormat(locale).format(botIds.map(botName));

/**
 * @param {string} now
 * @param {string[]} machines The names of those that it may run on.
 * @param {[string, string][]} [first] Choices before the profiles.
 */
export async function profileChoice(now, machines, first = []) {
  const { profiles } = await call("browser.profiles", {});
  const labels = new Map([[now, now], ...first]);
  for (const { name, bot_ids } of profiles) {
    const [, machine] = name.split("@");
    if (machine && !machines.includes(machine)) continue;
    labels.set(name, bot_ids.length ? `${name} (${namesOf(bot_ids)})` : name);
  }
  for (const machine of machines) {
    const name = `default@${machine}`;
    if (!labels.has(name)) {
      labels.set(name, t(`${name} (on the Machine ${machine})`, `${name}（在机器 ${machine} 上）`));
    }
  }
  const onchange = () => {
    naming.hidden = name.disabled = !!choice.value;
  };
  const choice = select([...labels, ["", t("A new profile…", "新建配置…")]], now, { onchange });
  const name = h("input", { required: true, maxlength: 81, ...VERBATIM });
  const naming = field(
    t("Name", "名称"),
    name,
    t("Small letters, digits, dashes and underscores.", "可用小写字母、数字、短横线和下划线。") +
      (machines.length
        ? t(
            ` To run it on a Machine, end it like this: work@${machines[0]}`,
            `要在机器上运行，请这样命名：work@${machines[0]}`,
          )
        : ""),
  );
  onchange();
  return { choice, naming, read: () => choice.value || name.value.trim() };
}
