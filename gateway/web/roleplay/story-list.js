/** The stories, or those that were deleted. */
/** @import { Child } from "../core/dom.js" */
/** @import { Asset, Methods, Story } from "../protocol.js" */
import { h } from "../core/dom.js";
import { counted, moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Pages } from "../core/resource.js";
import { href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { button } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { menuButton } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { empty } from "../ui/states.js";
import { tag } from "../ui/text.js";
import { tabbed } from "./frame.js";
import { importButton } from "./library/importing.js";
import { assetPicture } from "./library/kinds.js";
import { openNewStory } from "./new-story.js";
import { openStoryMenu } from "./story-actions.js";

/** @param {AbortSignal} life @param {boolean} deleted */
export function storyList(life, deleted) {
  const deletedName = t("Deleted stories", "已删除的故事");
  const invitation = t(
    "Drop a character card here, as a PNG, JSON or CHARX file, and start a story with it.",
    "把 PNG、JSON 或 CHARX 角色卡拖到这里，就可以开始故事。",
  );
  const list = stories(
    life,
    { deleted },
    {
      label: deleted ? deletedName : t("Stories", "故事"),
      none: deleted
        ? empty(t("No deleted stories", "没有已删除的故事"))
        : empty(t("No stories yet", "还没有故事"), invitation, importButton("primary")),
    },
  );
  const create = button(t("New story", "新故事"), () => openNewStory(), { class: "primary" });
  if (deleted) return tabbed(life, "", create, h("h2", {}, deletedName), list);
  const toDeleted = h(
    "a",
    { class: "muted small", href: href(["stories", "deleted"]) },
    deletedName,
  );
  return tabbed(life, "", create, list, h("p", { class: "to-deleted" }, toDeleted));
}

/** @param {AbortSignal} life @param {string} asset_id */
export function storiesUsing(life, asset_id) {
  const label = t("Stories that use it", "用到它的故事");
  const none = t("None yet.", "还没有。");
  return section(label, null, stories(life, { asset_id, limit: 5 }, { label, none }));
}

/** @param {AbortSignal} life @param {Methods["story.list"][0]} wanted @param {{label: string, none: Child}} words */
function stories(life, wanted, words) {
  /** @type {Map<string, Promise<Asset | null>>} */
  const cards = new Map();
  /** @param {Story} story */
  const withPicture = async (story) => {
    const asset_id = story.card_id ?? "";
    if (asset_id && !cards.has(asset_id)) {
      cards.set(
        asset_id,
        call("library.get", { asset_id }).catch(() => null),
      );
    }
    return { story, avatar: (await cards.get(asset_id))?.avatar };
  };
  /** @param {string | null} cursor */
  const page = async (cursor) => {
    const found = await call("story.list", { ...wanted, cursor });
    return { stories: await Promise.all(found.stories.map(withPicture)), cursor: found.cursor };
  };
  return liveList(
    life,
    new Pages(life, page, wanted.asset_id ? ["stories", "library"] : ["stories"]),
    {
      ...words,
      look: "link-list",
      rows: (all) => all.flatMap((each) => each.stories),
      keyOf: ({ story }) => story.story_id,
      build: row,
    },
  );
}

/** @param {{story: Story, avatar?: string | null}} listed */
function row({ story, avatar }) {
  const { title, message_count: count, status } = story;
  const length = counted(count, "message", "条消息");
  const link = h(
    "a",
    { class: "row grow", href: href(["stories", story.story_id]) },
    assetPicture({ name: title, asset_id: story.card_id ?? "", avatar }),
    h(
      "div",
      { class: "grow" },
      h("p", { class: "clip", dir: "auto" }, h("strong", {}, title)),
      h("p", { class: "clip muted small" }, `${length} · ${moment(story.updated_at)}`),
    ),
    status === "writing" && tag(t("Writing", "正在写"), "accent"),
    status === "failed" && tag(t("No reply", "未能回复"), "bad"),
  );
  const label = t(`More for ${title}`, `${title} 的更多操作`);
  const more = menuButton(label, (event) => openStoryMenu(event, story));
  return h("li", {}, link, more);
}
