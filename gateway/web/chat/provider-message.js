/** What a message from another platform shows besides its text. */
/** @import { Author, External } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { download, downloadLink } from "../ui/download.js";
import { icon } from "../ui/icon.js";
import { dotted, note, tag } from "../ui/text.js";
import { platformName } from "./names.js";

const REVISIONS = {
  edited: t("Edited", "已编辑"),
  updated: t("Updated", "已更新"),
  recalled: t("Recalled by its sender", "已被发送者撤回"),
  conflict: t(
    "Edited twice at once; this may not be the last",
    "同时有两次编辑，这可能不是最新版本",
  ),
};

/** The sender chooses the name, so the tags must never be pushed out of sight. @param {External} external @param {Author} author */
export function externalHeader(
  { platform, conversation, sender, is_bot, trusted, imported },
  author,
) {
  if (author.kind === "human") return h("span", { class: "muted small" }, platformName(platform));
  const where = dotted(
    !imported && platformName(platform),
    conversation !== sender && conversation,
  );
  const trust = trusted
    ? tag(t("Trusted", "受信任"), "good")
    : tag(t("Outsider", "外部人员"), "warn");
  return [
    is_bot && tag("Bot"),
    imported ? tag(t("Imported", "已导入")) : trust,
    h("span", { class: "muted small clip", dir: "auto" }, where),
  ];
}

/** What it answers, where the host has only the platform's copy of that. @param {External} external */
export function copiedQuote({ answers }) {
  const { sender, text, files = [] } = answers ?? {};
  const start = text || files.join(", ");
  const who = h("strong", { class: "clip", dir: "auto" }, sender);
  const said = h("span", { class: "clip", dir: "auto" }, start);
  return start ? h("p", { class: "quote row" }, icon("reply"), who, said) : null;
}

/**
 * Its files stay on the platform, and the host fetches one when it is asked for.
 * @param {External} external
 * @param {{channel_id: string, message_id: string}} [place] Without it, they are only named.
 */
export function externalFooter({ files = [], revision, imported }, place) {
  const named = files.map((name, index) => {
    const label = h("span", { class: "clip" }, name);
    if (!place || imported) return h("p", { class: "row muted small" }, icon("file"), label);
    const path = `/files/platform/${index + 1}?${new URLSearchParams(place)}`;
    const link = downloadLink(path, download); // Which says why, if the platform does not give it.
    const card = h("a", { class: "file-card row", title: name, ...link }, icon("download"), label);
    return h("div", { class: "attachments row" }, card);
  });
  return [...named, revision && note(REVISIONS[revision])];
}
