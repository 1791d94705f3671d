/** One commit of a third party's repository. All that its author wrote is shown as plain text. */
/** @import { RepositoryOffer, Ware } from "../protocol.js" */
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { offerInstall, scriptTexts, skillCards } from "../profile/installed-skills.js";
import { button } from "../ui/controls.js";
import { section } from "../ui/page.js";
import { shown } from "../ui/states.js";
import { facts, note } from "../ui/text.js";
import { openNewBot } from "../welcome/bot-form.js";
import { reworded } from "./wording.js";

const THIRD_PARTY = t(
  "This is a third party's work, which nobody has checked. Read it before you install it.",
  "这是第三方的作品，未经任何审核。安装前请先阅读。",
);
const BOT_RISK = t(
  " The bot will follow its instructions and run its scripts with all that you grant it.",
  "Bot 会凭你授予的全部权限，按其中的指示行事并运行其中的脚本。",
);

/** @param {AbortSignal} life @param {Ware} kind @param {string} url */
export function repositoryPage(life, kind, url) {
  /** A reconnection must not swap the commit under its reader. @type {RepositoryOffer | undefined} */
  let offer;
  const found = new Resource(life, async () => {
    offer ??= await call("marketplace.show", { kind, url }, life).catch(reworded);
    return offer;
  });
  return shown(life, found, (data) => page(kind, data));
}

/** @param {Ware} kind @param {RepositoryOffer} offer */
function page(kind, offer) {
  const { url, name, commit, skills } = offer;
  const warning = () => h("p", { class: "caution" }, THIRD_PARTY, kind === "bot" && BOT_RISK);
  const install = () =>
    kind === "skill" && skills
      ? offerInstall({ source: url, commit }, skills, warning())
      : openNewBot({ name, from: { url, commit, notice: [warning(), commitCard(offer)] } });
  /** @param {string} heading @param {string | null} hint @param {string | null} text */
  const part = (heading, hint, text) =>
    text && section(heading, hint, h("pre", { dir: "auto" }, text));
  const always = t("The bot reads this in every request.", "Bot 在每次请求中都会读到这些内容。");
  return [
    h(
      "div",
      { class: "row" },
      h(
        "div",
        { class: "grow" },
        h("h2", { class: "prose", dir: "auto" }, skills && kind === "skill" ? skills.name : name),
        note(h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url)),
      ),
      button(t("Install", "安装"), install, { class: "primary" }),
    ),
    warning(),
    commitCard(offer),
    part("README", null, offer.readme) || note(t("It has no README.", "它没有 README。")),
    part(t("Persona", "人设"), always, offer.persona),
    part(t("Notes", "笔记"), always, offer.notes),
    skills &&
      section(
        t("Skills", "技能"),
        null,
        skillCards({ ...skills, commit: null }, (skill) => h("h3", {}, skill.name)),
      ),
    offer.script_count > 0 && section(t("Other scripts", "其他脚本"), null, scriptTexts(offer)),
  ];
}

/** @param {RepositoryOffer} offer */
function commitCard({ commit, subject, author, committed_at }) {
  return h(
    "div",
    { class: "card" },
    h("p", { class: "prose", dir: "auto" }, subject),
    facts(author, committed_at && moment(committed_at)),
    note(t("Commit ", "提交 "), h("code", {}, commit)),
  );
}
