/** Skills from a Git repository or a folder. What a source holds is shown before it is copied. */
/** @import { Installed, Script, SkillOffer } from "../protocol.js" */
import { h } from "../core/dom.js";
import { bytes, counted } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call, Refusal } from "../core/rpc.js";
import { button, field, folded, iconButton } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, titled } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { VERBATIM } from "../ui/typing.js";

const WARNING = t(
  "Bots will follow these skills and run their scripts, and guests can read them.",
  "Bot 会照这些技能行事并运行其中的脚本，访客也能读到它们。",
);

/** @param {SkillOffer} offer */
const digests = (offer) => offer.skills.map((skill) => skill.digest);

/** @param {AbortSignal} life */
export function installedSkills(life) {
  const found = new Resource(life, () => call("skill.installed", {}), ["memory"]);
  const title = t("Installed for all bots", "为所有 Bot 安装的");
  return section(
    title,
    t("Each stays as it is until you update it.", "在你更新之前，它们不会变化。"),
    liveList(life, found, {
      label: title,
      look: "list",
      rows: (data) => data.installed,
      keyOf: (each) => each.name,
      build: installedRow,
    }),
    h("div", {}, button(t("Install skills", "安装技能"), askForSource, { class: "primary" })),
  );
}

/** @param {Installed} installed */
function installedRow({ name, source, commit, skills }) {
  const remove = () =>
    confirm(
      t(`Remove ${name}?`, `删除 ${name}？`),
      t("All bots lose its skills.", "所有 Bot 都将失去其中的技能。"),
      t("Remove", "删除"),
      () => call("skill.remove", { name }),
    );
  const count = counted(Object.keys(skills).length, "skill", "个技能");
  return h(
    "li",
    { class: "row wrap" },
    titled(name, facts(count, commit?.slice(0, 12), source)),
    button(t("Update", "更新"), () => offerUpdate(name), {
      "aria-label": t(`Update ${name}`, `更新 ${name}`),
    }),
    iconButton("trash", t(`Remove ${name}`, `删除 ${name}`), remove),
  );
}

function askForSource() {
  const source = h("input", { required: true, ...VERBATIM });
  const ref = h("input", VERBATIM);
  const action = async () => {
    const wanted = { source: source.value, ref: ref.value.trim() || null };
    offerInstall(wanted, await call("skill.inspect", wanted));
  };
  openForm(
    { title: t("Install skills", "安装技能"), submit: t("Show what it holds", "查看内容"), action },
    field(
      t("Git URL or folder", "Git 地址或文件夹"),
      source,
      t("For a folder, its whole path on the host.", "文件夹请填写主机上的完整路径。"),
    ),
    field(t("Branch, tag or commit (optional)", "分支、标签或提交（可选）"), ref),
  );
}

/**
 * @param {{source: string, ref?: string | null, commit?: string}} wanted
 * @param {SkillOffer} offer
 * @param {HTMLElement} [notice]
 */
export function offerInstall(wanted, offer, notice) {
  const name = h("input", { required: true, value: offer.name, ...VERBATIM });
  const boxes = offer.skills.map(() => h("input", { type: "checkbox", checked: true }));
  /** @param {AbortSignal} open */
  const action = async (open) => {
    const chosen = offer.skills.filter((_, index) => boxes[index].checked);
    if (!chosen.length) throw new Refusal("none-chosen", t("Tick a skill.", "请勾选技能。"));
    const only = chosen.length < boxes.length ? chosen.map((skill) => skill.name) : [];
    await call(
      "skill.install",
      { ...wanted, only, name: name.value, digests: digests(offer) },
      open,
    );
    toast(t("Bots know these skills from their next turn on.", "Bot 从下一轮起就会用到这些技能。"));
  };
  openForm(
    { title: t("Install these skills?", "安装这些技能？"), submit: t("Install", "安装"), action },
    notice,
    note(WARNING),
    ...skillCards(offer, (skill, index) => field(skill.name, boxes[index])),
    field(t("Install as", "安装名称"), name),
  );
}

/** @param {string} name */
async function offerUpdate(name) {
  const offer = await call("skill.check", { name });
  const { added = [], changed = [], removed = [] } = offer.changes ?? {};
  const lines = Object.entries({
    [t("New", "新增")]: added,
    [t("Changed", "有改动")]: changed,
    [t("Gone", "已移除")]: removed,
  }).flatMap(([how, names]) => (names.length ? h("p", {}, `${how}: ${names.join(", ")}`) : []));
  if (!lines.length) return toast(t(`${name} is up to date.`, `${name} 已是最新。`));
  const skills = offer.skills.filter((each) => [...added, ...changed].includes(each.name));
  openForm(
    {
      title: t(`Update ${name}?`, `更新 ${name}？`),
      submit: t("Update", "更新"),
      action: () => call("skill.update", { name, digests: digests(offer) }),
    },
    note(t("This replaces all of its files.", "它的所有文件都会被替换。")),
    ...lines,
    ...skillCards({ ...offer, skills }, (skill) => h("h3", {}, skill.name)),
  );
}

/**
 * @param {SkillOffer} offer
 * @param {(skill: SkillOffer["skills"][number], index: number) => HTMLElement} heading
 */
export function skillCards({ commit, skills, left_out }, heading) {
  return [
    commit && h("p", {}, t("Commit ", "提交 "), h("code", {}, commit.slice(0, 12))),
    ...skills.map((skill, index) =>
      h(
        "div",
        { class: "card stack" },
        heading(skill, index),
        h("p", { class: "muted", dir: "auto" }, skill.description),
        facts(counted(skill.files, "file", "个文件"), bytes(skill.size)),
        folded("SKILL.md", h("pre", { dir: "auto" }, skill.text)),
        scriptTexts(skill),
      ),
    ),
    ...left_out.map((each) => note(t("Left out ", "未包含 "), `${each.folder}: ${each.problem}`)),
  ];
}

/** @param {{scripts: Script[], script_count: number}} holder */
export function scriptTexts({ scripts, script_count }) {
  const more = script_count - scripts.length;
  const cut = t("It is binary or too long to show whole.", "它是二进制文件或过长，无法完整显示。");
  return [
    ...scripts.map(({ path, text, is_whole }) =>
      folded(path, !is_whole && note(cut), h("pre", { dir: "ltr" }, text)),
    ),
    more > 0 && note(t(`Scripts that are not shown: ${more}`, `另有 ${more} 个脚本未显示`)),
  ];
}
