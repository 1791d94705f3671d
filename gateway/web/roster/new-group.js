/** @import { Bot } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { bots, roster } from "../core/team.js";
import { avatar } from "../ui/avatar.js";
import { field } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { isComposing } from "../ui/typing.js";

const MOST_LISTED = 50;

export function openNewGroup() {
  const name = h("input", { required: true, maxlength: 80, autocomplete: "off" });
  /** @type {Set<string>} */
  const chosen = new Set();
  const action = async () => {
    const group = await call("group.create", { name: name.value.trim(), bot_ids: [...chosen] });
    await roster.reload();
    go(href(["channel", group.channel_id]));
  };
  openForm(
    { title: t("New group", "新建群组"), submit: t("Create group", "创建群组"), action },
    field(t("Name", "名称"), name),
    memberPicker(bots.now.data ?? [], chosen),
  );
}

/** @param {Bot[]} all @param {Set<string>} chosen Kept up to date. */
function memberPicker(all, chosen) {
  const list = h("ul");
  const note = h("p", { class: "muted small", role: "status" });
  const label = t("Find a bot", "查找 Bot");
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    event.preventDefault();
    if (find.value) list.querySelector("input")?.click();
    find.select();
  };
  const find = h("input", { "aria-label": label, placeholder: label, oninput: refresh, onkeydown });
  let left = "";

  function count() {
    note.textContent = t(`${chosen.size} chosen. ${left}`, `已选 ${chosen.size} 个。${left}`);
  }

  /** @param {Bot} bot */
  function choice({ bot_id, name, description }) {
    const onchange = () => {
      if (!chosen.delete(bot_id)) chosen.add(bot_id);
      count();
    };
    const line = h(
      "label",
      { class: "row" },
      h("input", { type: "checkbox", checked: chosen.has(bot_id), onchange }),
      avatar({ botId: bot_id, size: 24, live: false }),
      h("span", { class: "clip" }, name, " ", h("span", { class: "muted small" }, description)),
    );
    return h("li", {}, line);
  }

  function refresh() {
    const wanted = find.value.trim().toLowerCase();
    const found = all.filter((bot) => bot.name.toLowerCase().includes(wanted));
    const more = found.length - MOST_LISTED;
    fill(list, found.slice(0, MOST_LISTED).map(choice));
    left = more > 0 ? t(`Type to find ${more} more.`, `输入名字可查找其余 ${more} 个。`) : "";
    if (!found.length) left = t("No bot was found.", "没有找到 Bot。");
    count();
  }

  refresh();
  const legend = h("legend", {}, t("Bots", "Bot 成员"));
  return h("fieldset", { class: "stack member-picker" }, legend, find, list, note);
}
