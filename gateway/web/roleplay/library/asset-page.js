/** One asset, or the form for a new one. */
/** @import { Asset } from "../../protocol.js" */
/** @import { Kind } from "./kinds.js" */

import { component, fill, h } from "../../core/dom.js";
import { drafts } from "../../core/drafts.js";
import { t } from "../../core/language.js";
import { reconcile } from "../../core/patch.js";
import { Resource } from "../../core/resource.js";
import { go } from "../../core/route.js";
import { call, isGone } from "../../core/rpc.js";
import { button, iconButton, iconLink } from "../../ui/controls.js";
import { pageBody, topBar } from "../../ui/page.js";
import { editor, onceSaved } from "../editor.js";
import { gone } from "../frame.js";
import { openNewStory } from "../new-story.js";
import { storiesUsing } from "../story-list.js";
import { openDelete, openExport, openMakeBot, pictureButtons } from "./asset-actions.js";
import { FIELDS } from "./asset-fields.js";
import { bookPage } from "./book-page.js";
import { assetPicture, choicesOf, entryCount, KINDS, libraryHref } from "./kinds.js";

/** @typedef {{asset: Asset | null, cards: [string, string][], books: Asset[]}} Read */

/** @type {(props: {kind: Kind, assetId: string}) => HTMLElement} */
export const assetPage = component("asset-page", (self, life, { kind, assetId }) => {
  const isNew = assetId === "new";
  const source = new Resource(life, () => read(kind, isNew ? null : assetId), ["library"]);
  const form = editor(life, {
    key: isNew ? `new-${kind}` : assetId,
    source,
    recordOf: ({ asset }) => asset?.content ?? { kind, name: "" },
    fields: (inputs, { cards }) => FIELDS[kind](inputs, cards),
    submit: isNew ? t("Create", "创建") : undefined,
    save: async (content, { asset }) => {
      if (!asset) {
        const made = await call("library.create", { content });
        return go(libraryHref(kind, made.asset_id), { replace: true });
      }
      await call("library.update", {
        asset_id: assetId,
        expected_revision: asset.revision,
        content,
      });
    },
  });
  const [bar, head] = [h("div", { class: "contents" }), h("div", { class: "contents" })];
  const used = !isNew && storiesUsing(life, assetId);
  const body =
    kind === "book" && used ? bookPage(life, assetId, form, used) : pageBody(head, used, form);
  fill(self, bar, body);

  const newest = () => /** @type {Asset} */ (source.now.data?.asset);
  /** @param {string | undefined} name */
  const barOf = (name) =>
    topBar(name ?? KINDS[kind][isNew ? "fresh" : "many"], {
      before: iconLink("back", KINDS[kind].many, libraryHref(kind)),
      after: !!name && [
        h("span", { class: "grow" }),
        button(t("Export", "导出"), (event) => openExport(event, newest()), {
          "aria-haspopup": "menu",
        }),
        iconButton("trash", t("Delete", "删除"), () => openDelete(newest())),
      ],
    });
  source.watch(life, ({ data, error }) => {
    // With unsaved text the form stays, so that the text can still be copied.
    const unsaved = data && drafts.getItem(`typed:${assetId}`);
    if (isGone(error) && !unsaved) return fill(self, gone());
    reconcile(bar, [data?.asset?.name], () => "bar", barOf);
    const pictured = data?.asset && (kind === "card" || kind === "persona");
    reconcile(head, pictured ? [data] : [], () => "head", heading);
  });
});

/** @param {Kind} kind @param {string | null} asset_id @returns {Promise<Read>} */
async function read(kind, asset_id) {
  const asset = asset_id ? await call("library.get", { asset_id }) : null;
  if (asset && asset.kind !== kind) go(libraryHref(asset.kind, asset.asset_id), { replace: true });
  const books = [...(asset?.book_ids ?? []), ...(asset?.world_id ? [asset.world_id] : [])].map(
    (id) => call("library.get", { asset_id: id }),
  );
  const cards = kind === "book" ? choicesOf("card") : [];
  return { asset, books: await Promise.all(books), cards: await cards };
}

/** @param {Read} read */
function heading({ asset, books }) {
  const whole = /** @type {Asset} */ (asset);
  const { content, asset_id } = whole;
  const card = content.kind === "card" && content;
  const off = card && !card.trusted && (card.system_prompt || card.post_history_instructions);
  const warning = t(
    "This card brings prompts of its own. They are off until you read them below and trust them.",
    "这张角色卡自带提示词。在你读过下方内容并选择信任之前，它们不会启用。",
  );
  const linked = books.map((book) =>
    h(
      "p",
      { class: "muted" },
      t("World book: ", "世界书："),
      h("a", { href: libraryHref("book", book.asset_id) }, book.name),
      ` · ${entryCount(book.entries)}`,
    ),
  );
  const uses = card && [
    button(
      t("Start a story", "开始故事"),
      () => onceSaved(asset_id, () => openNewStory(asset_id)),
      { class: "primary" },
    ),
    button(t("Make a bot", "创建 Bot"), () => onceSaved(asset_id, () => openMakeBot(whole))),
  ];
  return h(
    "div",
    { class: "asset-head" },
    assetPicture(whole),
    h(
      "div",
      { class: "stack grow" },
      h("div", { class: "row wrap" }, uses, pictureButtons(whole)),
      card && h("p", { class: "notes", dir: "auto" }, card.creator_notes),
      linked,
      off && h("p", { class: "warned" }, warning),
    ),
  );
}
