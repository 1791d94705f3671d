/** The scrolling story. It asks the feed for more as the reader nears either end. */
/** @import { Story, StoryMessage } from "../protocol.js" */
/** @import { Passage } from "./passage.js" */
/** @import { StoryView } from "./story-view.js" */
import { ScrollAnchor } from "../chat/scroll-anchor.js";
import { assign, component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { reconcile } from "../core/patch.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { failure, loading } from "../ui/states.js";
import { assetPicture } from "./library/kinds.js";
import { passageRow, unansweredRow, writingRow } from "./passage.js";
import { reconfigure } from "./story-actions.js";
import { numbered } from "./story-fields.js";

/** @type {(view: StoryView) => HTMLElement} */
export const storyTimeline = component("story-timeline", (self, life, view) => {
  const { feed, detail, edits, jump } = view;
  const [start, list, problem] = ["start", "rows", "feed-problem"].map((name) =>
    h("div", { class: name }),
  );
  const scroller = h(
    "div",
    { class: "scroller", role: "log", "aria-label": t("Story", "故事"), tabindex: 0 },
    start,
    list,
  );
  const toEnd = () => {
    scroller.focus();
    jump.set({ to: "end" });
  };
  const toLatest = button([icon("down"), t("Jump to latest", "跳到最新")], toEnd, {
    class: "to-latest",
    hidden: true,
  });
  fill(self, problem, scroller, toLatest);

  let [showsEnd, jumping] = [false, true];
  const moved = () => {
    if (!feed.now.story || jumping) return;
    feed.following = place.pinned;
    assign(scroller, { "aria-live": place.pinned ? "polite" : "off" });
    toLatest.hidden = feed.atEnd && place.nearBottom;
    if (place.nearTop && !feed.atStart) feed.extend("older");
    else if (place.nearBottom && !feed.atEnd) feed.extend("newer");
  };
  const arrival = jump.now;
  /** An opening is read from its first line, however long it is. */
  const isFresh = () => jump.now === arrival && feed.messages.every((each) => each.opening);
  const place = new ScrollAnchor(life, scroller, list, {
    mayPin: () => showsEnd && !isFresh(),
    moved,
  });

  const draw = () => {
    const head = feed.now.story && feed.atStart ? titlePageOf(view) : null;
    /** @param {typeof head} page */
    const build = (page) => (page ? titlePage(view, page) : loading());
    reconcile(start, feed.now.error && !head ? [] : [head], () => "start", build);
    reconcile(
      list,
      rowsOf(view),
      (row) => ("message" in row ? row.message.message_id : row.key),
      (row) => {
        if ("message" in row) return passageRow(view, row);
        return "name" in row ? writingRow(feed.draft, row.name) : unansweredRow(view, row);
      },
    );
    showsEnd = !!feed.now.story && feed.atEnd;
  };
  /** A page that opens before it is connected has nowhere to land yet. */
  let landed = false;
  const land = () => {
    landed = !!feed.now.story;
    place.show(jump.now.to === "end" && !isFresh() ? null : start);
  };
  /** @type {unknown} */
  let told;
  const render = () => {
    const { story, error } = feed.now;
    if (error !== told) fill(problem, !!error && failure(error, () => feed.resume()));
    told = error;
    self.toggleAttribute("data-locked", story?.status === "writing" || !!story?.deleted);
    const hadFocus = list.contains(document.activeElement);
    place.keepThrough(draw);
    if (!landed && !jumping) land();
    if (hadFocus && !list.contains(document.activeElement)) scroller.focus({ preventScroll: true });
    moved();
  };
  for (const source of [feed, detail]) source.watch(life, render);
  let editing = "";
  edits.watch(life, (texts) => {
    const before = editing;
    editing = Object.keys(texts).join();
    if (editing !== before) render();
  });

  jump.watch(life, async ({ to }) => {
    jumping = true;
    await (to === "end" ? feed.toEnd() : feed.toStart());
    land();
    jumping = false;
    moved();
  });
});

/**
 * @param {StoryView} view
 * @returns {(Passage | {key: string, name: string} | {key: string} & Pick<Story, "status" | "failure" | "replacing">)[]}
 */
function rowsOf({ feed, detail, edits }) {
  const { story, shown } = feed.now;
  const narrator = detail.now.data?.char ?? t("Narrator", "旁白");
  const names = { assistant: narrator, user: detail.now.data?.user ?? t("You", "你") };
  const last = feed.messages.at(-1);
  const answered = feed.messages.slice(0, -1).findLast((each) => each.role === "assistant");
  /** The last reply and what it answers. @param {StoryMessage} message */
  const mayRedo = ({ position, opening }) =>
    !opening && !last?.wrote_assets && position > (answered?.position ?? -1);
  const rows = shown.map((message) => ({
    message,
    name: names[message.role],
    last: message === last,
    redo: mayRedo(message),
    editing: message.message_id in edits.now,
  }));
  if (!story || !feed.atEnd || story.deleted) return rows;
  const { status, failure, replacing } = story;
  if (status === "writing") {
    const others = rows.filter(({ message }) => message.position !== replacing);
    return [...others, { key: "draft", name: narrator }];
  }
  const owed = replacing || last?.role === "user";
  return owed ? [...rows, { key: "unanswered", status, failure, replacing }] : rows;
}

/** @param {StoryView} view */
function titlePageOf({ feed, detail }) {
  const { avatar, greetings = 0, opening_locked, profile } = detail.now.data ?? {};
  const { opening_source, opening_index = 0 } = profile?.scene ?? {};
  return {
    name: feed.now.story?.title ?? "",
    asset_id: feed.now.story?.card_id ?? "",
    avatar,
    blank: !feed.messages.length,
    openings: opening_locked || opening_source !== "card" ? 0 : greetings,
    opening: opening_index,
  };
}

/** @param {StoryView} view @param {ReturnType<typeof titlePageOf>} page */
function titlePage({ storyId: story_id }, page) {
  const { opening, openings } = page;
  /** @param {number} step */
  const turn = (step) => {
    const opening_index = (opening + step + openings) % openings;
    return reconfigure(story_id, ({ scene }) => ({ scene: { ...scene, opening_index } }));
  };
  const chooser = h(
    "div",
    { class: "row muted small" },
    iconButton("back", t("Previous opening", "上一个开场白"), () => turn(-1)),
    numbered(openings)[opening]?.[1],
    iconButton("forward", t("Next opening", "下一个开场白"), () => turn(1)),
  );
  return h(
    "div",
    { class: "title-page" },
    page.avatar && assetPicture(page),
    h("p", { class: "name prose", dir: "auto" }, page.name),
    page.blank && h("p", { class: "muted" }, t("Write the first line.", "写下第一句吧。")),
    openings > 1 && chooser,
  );
}
