/** The Stories area: `#/stories`, `#/stories/ID`, and `#/stories/library/KIND` with `/ID` or `/new`. */
import { component, fill } from "../core/dom.js";
import { t } from "../core/language.js";
import { go } from "../core/route.js";
import { acceptDrops } from "../ui/drops.js";
import { gone } from "./frame.js";
import { assetList } from "./library/asset-list.js";
import { assetPage } from "./library/asset-page.js";
import { importFiles } from "./library/importing.js";
import { isKind, libraryHref } from "./library/kinds.js";
import { storyList } from "./story-list.js";
import { storyView } from "./story-view.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("stories-screen", (self, life, { path: [first, kind = "card", id] }) => {
  if (!first || first === "deleted") fill(self, storyList(life, !!first));
  else if (first !== "library") fill(self, storyView({ storyId: first }));
  else if (!isKind(kind)) fill(self, gone());
  else fill(self, id ? assetPage({ kind, assetId: id }) : assetList(life, kind));

  const hint = t("Drop cards or world books to import them", "松开即可导入角色卡或世界书");
  acceptDrops(self, hint, (files) => {
    importFiles(files);
    if (!self.querySelector(".imports")) go(libraryHref("card"));
  });
});
export default screen;
