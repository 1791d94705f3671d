/** What can be done to a conversation, to a section, and to the roster as a whole. */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call, onDemand } from "../core/rpc.js";
import { botOf, roster } from "../core/team.js";
import { field } from "../ui/controls.js";
import { confirm, openForm, openMenu } from "../ui/overlays.js";
import { toast } from "../ui/toast.js";
import { placeOf } from "./groups.js";
import {
  forgetOrder,
  groupsNow,
  membership,
  moveSection,
  moveTo,
  nudge,
  placeAll,
  setPlacing,
} from "./moves.js";
import { selected, selectedEntries, toggle } from "./selection.js";

const UP = t("Move up", "上移");
const DOWN = t("Move down", "下移");

/** @param {Event} event */
export function openCreateMenu(event) {
  const isOrdered = roster.now.data?.entries.some((entry) => entry.position !== null);
  openMenu(event, [
    {
      label: t("New bot", "新建 Bot"),
      action: async () => (await onDemand(() => import("../welcome/bot-form.js"))).openNewBot(),
    },
    {
      label: t("New group", "新建群组"),
      action: async () => (await onDemand(() => import("./new-group.js"))).openNewGroup(),
    },
    { label: t("New section", "新建分组"), action: () => openNewSection() },
    isOrdered && { label: t("Sort by latest activity", "按最近动态排序"), action: forgetOrder },
  ]);
}

/** @param {Event} event @param {string} id */
export function openRowMenu(event, id) {
  if (selected.now.includes(id)) return openSelectionMenu(event);
  const groups = groupsNow();
  const place = placeOf(groups, id);
  if (!place) return;
  const { entry, group, index } = place;
  const bot = botOf(id);
  const profile = bot ? ["bot", bot.bot_id] : entry.kind === "group" && ["group", id];
  const hide = async () => {
    await setPlacing(id, { hidden: true });
    toast(t("Moved to Hidden, at the end of the list.", "已移到列表末尾的“已隐藏”。"));
  };
  const elsewhere = groups.filter(
    (each) => each !== group && ["section", "rest"].includes(each.kind),
  );
  const placing = [
    {
      label: entry.pinned ? t("Unpin", "取消置顶") : t("Pin", "置顶"),
      action: () => setPlacing(id, { pinned: !entry.pinned }),
    },
    index > 0 && { label: UP, action: () => nudge(id, -1) },
    index < group.entries.length - 1 && { label: DOWN, action: () => nudge(id, 1) },
    ...elsewhere.map(({ key, name }) => ({
      label: t(`Move to ${name}`, `移到“${name}”`),
      action: () => moveTo(id, key),
    })),
    { label: t("Move to a new section", "移到新分组"), action: () => openNewSection(id) },
    { label: t("Hide", "隐藏"), action: hide },
  ];
  const show = { label: t("Unhide", "取消隐藏"), action: () => setPlacing(id, { hidden: false }) };
  openMenu(event, [
    entry.unread > 0 && {
      label: t("Mark as read", "标为已读"),
      action: () => call("channel.mark_read", { channel_id: id }),
    },
    ...(entry.hidden ? [show] : placing),
    { label: t("Select", "多选"), action: () => toggle(id) },
    profile && { label: t("Open profile", "查看资料"), action: () => go(href(profile)) },
  ]);
}

/** A choice ends the selection, once it has worked. @param {Event} event */
export function openSelectionMenu(event) {
  const entries = selectedEntries();
  const ids = entries.map((entry) => entry.channel_id);
  /** @param {string} label @param {() => unknown} action */
  const choice = (label, action) => ({
    label,
    async action() {
      await action();
      selected.set([]);
    },
  });
  /** @param {string} label @param {Parameters<typeof placeAll>[1]} change */
  const placing = (label, change) => choice(label, () => placeAll(ids, change));
  const unread = entries.filter((entry) => entry.unread > 0);
  const read = () =>
    Promise.all(unread.map(({ channel_id }) => call("channel.mark_read", { channel_id })));
  const places = groupsNow().filter((each) => ["section", "rest"].includes(each.kind));
  openMenu(event, [
    unread.length > 0 && choice(t("Mark as read", "标为已读"), read),
    entries.some((each) => !each.pinned) &&
      placing(t("Pin", "置顶"), { pinned: true, hidden: false }),
    entries.some((each) => each.pinned) && placing(t("Unpin", "取消置顶"), { pinned: false }),
    ...places
      .filter((group) => entries.some((entry) => !group.entries.includes(entry)))
      .map((group) =>
        placing(t(`Move to ${group.name}`, `移到“${group.name}”`), membership(group)),
      ),
    { label: t("Move to a new section", "移到新分组"), action: () => openNewSection(...ids) },
    entries.some((each) => !each.hidden) && placing(t("Hide", "隐藏"), { hidden: true }),
    entries.some((each) => each.hidden) && placing(t("Unhide", "取消隐藏"), { hidden: false }),
  ]);
}

/** @param {Event} event @param {string} section_id */
export function openSectionMenu(event, section_id) {
  const sections = roster.now.data?.sections ?? [];
  const index = sections.findIndex((section) => section.section_id === section_id);
  const rename = () =>
    askForName(t("Rename section", "重命名分组"), sections[index].name, (name) =>
      call("roster.update_section", { section_id, name }),
    );
  const remove = () =>
    confirm(
      t(`Remove ${sections[index].name}?`, `删除“${sections[index].name}”？`),
      t("Its conversations move back to Chats.", "其中的对话会回到“聊天”。"),
      t("Remove section", "删除分组"),
      () => call("roster.remove_section", { section_id }),
    );
  openMenu(event, [
    { label: t("Rename", "重命名"), action: rename },
    index > 0 && { label: UP, action: () => moveSection(section_id, (from) => from - 1) },
    index < sections.length - 1 && {
      label: DOWN,
      action: () => moveSection(section_id, (from) => from + 1),
    },
    { label: t("Remove", "删除"), action: remove, danger: true },
  ]);
}

/** @param {string[]} ids Its first conversations. */
function openNewSection(...ids) {
  askForName(t("New section", "新建分组"), "", async (name) => {
    const { section_id } = await call("roster.add_section", { name });
    await placeAll(ids, membership({ kind: "section", key: section_id }));
    if (selected.now.includes(ids[0])) selected.set([]);
  });
}

/** @param {string} title @param {string} value @param {(name: string) => unknown} save */
function askForName(title, value, save) {
  const name = h("input", { value, required: true, maxlength: 80, autocomplete: "off" });
  const action = () => save(name.value.trim());
  openForm({ title, submit: t("Save", "保存"), action }, field(t("Name", "名称"), name));
  name.select();
}
