/** One story: its bar, pages and composer, beside its sidebar. */
/** @import { StoryDetail } from "../protocol.js" */
import { sidePanel } from "../chat/side-panel.js";
import { component, fill, h } from "../core/dom.js";
import { keptDraft } from "../core/drafts.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { Resource } from "../core/resource.js";
import { go, href, hrefWith } from "../core/route.js";
import { call, isGone } from "../core/rpc.js";
import { Value } from "../core/value.js";
import { iconLink } from "../ui/controls.js";
import { menuButton } from "../ui/overlays.js";
import { topBar } from "../ui/page.js";
import { gone } from "./frame.js";
import { openStoryMenu } from "./story-actions.js";
import { storyComposer } from "./story-composer.js";
import { StoryFeed } from "./story-feed.js";
import { storyTimeline } from "./story-timeline.js";

/**
 * What the parts of a story's view share.
 * @typedef {object} StoryView
 * @property {string} storyId
 * @property {StoryFeed} feed
 * @property {Resource<StoryDetail & {avatar: string | null}>} detail
 * @property {Value<Record<string, string>>} edits The text of each message that is being edited.
 * @property {Value<{to: "start" | "end"}>} jump
 */

/** @type {(props: {storyId: string}) => HTMLElement} */
export const storyView = component("story-view", (self, life, { storyId }) => {
  const feed = new StoryFeed(life, storyId);
  const detail = new Resource(life, () => read(storyId), ["library"]);
  /** @type {StoryView} */
  const view = {
    ...{ storyId, feed, detail },
    edits: keptDraft(`typed:${storyId}/edits`, {}),
    jump: new Value(/** @type {StoryView["jump"]["now"]} */ ({ to: "end" })),
  };
  const body = h("div", { class: "contents" }, storyTimeline(view), storyComposer(view));
  const { toggle, panel } = sidePanel(life, {
    id: storyId,
    first: "state",
    beneath: body,
    load: async () => (await import("./story-sidebar.js")).storySidebar(view),
  });
  const bar = h("div", { class: "contents" });
  fill(self, h("div", { class: "column" }, bar, body), panel);

  /** @param {Event} event */
  const openMore = (event) =>
    feed.now.story &&
    openStoryMenu(
      event,
      feed.now.story,
      { label: t("Story settings", "故事设置"), action: () => go(hrefWith({ side: "settings" })) },
      {
        label: t("Go to the beginning", "回到开头"),
        action: () => view.jump.set({ to: "start" }),
      },
    );
  const more = menuButton(t("Story menu", "故事菜单"), openMore);
  /** @param {string} title */
  const barOf = (title) =>
    topBar(title, {
      before: iconLink("back", t("All stories", "全部故事"), href(["stories"])),
      after: [h("span", { class: "grow" }), more, toggle],
    });

  let setUp = "";
  feed.watch(life, ({ story, error }) => {
    if (isGone(error)) return fill(self, h("div", { class: "column" }, gone()));
    reconcile(bar, [story?.title ?? t("Story", "故事")], () => "bar", barOf);
    const now = story ? `${story.profile_revision} ${feed.messages.some((m) => !m.opening)}` : "";
    if (now !== setUp) detail.reload();
    setUp = now;
  });
});

/** @param {string} story_id */
async function read(story_id) {
  const detail = await call("story.get", { story_id });
  const asset_id = detail.story.card_id;
  const there = asset_id && !detail.missing.includes(asset_id);
  return { ...detail, avatar: there ? (await call("library.get", { asset_id })).avatar : null };
}
