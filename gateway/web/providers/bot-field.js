import { h } from "../core/dom.js";
import { reconcile } from "../core/patch.js";
import { bots } from "../core/team.js";
import { field } from "../ui/controls.js";

/** @param {AbortSignal} life @param {string | null} chosen */
export function botField(life, chosen) {
  const control = h("select", { required: true });
  bots.watch(life, ({ data = [] }) =>
    reconcile(
      control,
      data.map(({ bot_id, name }) => ({ bot_id, name })),
      (bot) => bot.bot_id,
      ({ bot_id, name }) => h("option", { value: bot_id, selected: bot_id === chosen }, name),
    ),
  );
  return { element: field("Bot", control), read: () => control.value };
}
