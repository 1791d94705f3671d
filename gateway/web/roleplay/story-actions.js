/** What can be done with a whole story, and with all of it from one message on. */
/** @import { Story, StoryMessage, StoryProfile } from "../protocol.js" */
/** @import { Choice } from "../ui/overlays.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href } from "../core/route.js";
import { call } from "../core/rpc.js";
import { confirm, openForm, openMenu } from "../ui/overlays.js";
import { toast } from "../ui/toast.js";
import { forgetTyped } from "./editor.js";
import { Inputs } from "./inputs.js";

const PURGE = t("Purge", "彻底清除");

/** @param {Inputs} f */
const titleField = (f) => f.line("title", t("Title", "标题"), { required: true, maxlength: 200 });

/** @param {Event} event @param {Story} story @param {Choice[]} others */
export function openStoryMenu(event, story, ...others) {
  const { story_id, deleted } = story;
  const remove = async () => {
    if (story.status === "writing") await call("story.stop", { story_id });
    await call("story.delete", { story_id });
    toast(t("Moved to Deleted stories", "已移到“已删除的故事”"));
    go(href(["stories"]));
  };
  openMenu(event, [
    ...others,
    !deleted && { label: t("Rename", "重命名"), action: () => openRename(story) },
    !deleted && { label: t("Delete story", "删除故事"), action: remove, danger: true },
    deleted && { label: t("Restore", "恢复"), action: () => call("story.restore", { story_id }) },
    deleted && { label: t("Purge…", "彻底清除…"), action: () => openPurge(story), danger: true },
  ]);
}

/** @param {string} story_id @param {(newest: StoryProfile) => StoryProfile} changes */
export async function reconfigure(story_id, changes) {
  const { story, profile } = await call("story.get", { story_id });
  await call("story.configure", {
    story_id,
    expected_revision: story.profile_revision,
    profile: { ...profile, ...changes(profile) },
  });
}

/** @param {Story} story */
function openRename({ story_id, title }) {
  const f = new Inputs({ title });
  const action = () => reconfigure(story_id, () => f.record);
  openForm({ title: t("Rename", "重命名"), submit: t("Save", "保存"), action }, titleField(f));
}

/** @param {Story} story @param {StoryMessage} message */
export function openBranch({ story_id, title }, { message_id }) {
  const stem = title.slice(0, 180);
  const f = new Inputs({ title: t(`${stem} (another way)`, `${stem}（另一种走向）`) });
  const action = async () => {
    const made = await call("story.fork", { story_id, message_id, title: f.record.title });
    go(href(["stories", made.story_id]));
  };
  const effect = t(
    "This starts a new story that is the same up to this message. The one you are in stays as it is.",
    "这会新建一个故事，内容到这条消息为止都相同。当前的故事保持不变。",
  );
  openForm(
    { title: t("Branch from here", "从这里另开故事"), submit: t("Start", "开始"), action },
    h("p", { class: "muted" }, effect),
    titleField(f),
  );
}

/** @param {string} story_id @param {StoryMessage} message @param {number} later How many follow it. */
export function openDeleteFrom(story_id, { message_id }, later) {
  const effect = later
    ? t(
        `Everything after it goes too: ${later} more ${later === 1 ? "message" : "messages"}. What they changed in the story's state is taken back. This cannot be undone.`,
        `它之后的 ${later} 条消息也会一并删除，它们对故事状态的改动会被撤回。此操作无法撤销。`,
      )
    : t(
        "What it changed in the story's state is taken back. This cannot be undone.",
        "它对故事状态的改动会被撤回。此操作无法撤销。",
      );
  const action = () => call("story.delete_message", { story_id, message_id });
  const title = t("Delete this message?", "删除这条消息？");
  confirm(title, effect, t("Delete", "删除"), action);
}

/** @param {Story[]} stories */
const titles = (stories) =>
  h(
    "ul",
    {},
    stories.map((each) => h("li", { class: "prose" }, h("strong", {}, each.title))),
  );

/** @param {string} story_id @param {string} message_id */
export async function openPurgeMessage(story_id, message_id) {
  const { confirmation, stories } = await call("story.purge_report", { story_id, message_id });
  const action = () => call("story.purge", { story_id, message_id, confirmation });
  const effect = t(
    "Its text is wiped from the disk for good, in each of these stories:",
    "它的文字会从磁盘上永久抹去，涉及以下故事：",
  );
  const title = t("Purge this message?", "彻底清除这条消息？");
  openForm({ title, submit: PURGE, action, danger: true }, h("p", {}, effect), titles(stories));
}

/** Its branches may be in play, so they go only if that is asked for. @param {Story} story */
async function openPurge({ story_id, title: name }) {
  const [alone, all] = await Promise.all(
    [true, false].map((keep_forks) => call("story.purge_report", { story_id, keep_forks })),
  );
  const f = new Inputs({ branches: false });
  const action = async () => {
    const keep_forks = !f.record.branches;
    const { confirmation, stories } = keep_forks ? alone : all;
    await call("story.purge", { story_id, keep_forks, confirmation });
    for (const each of stories) forgetTyped(each.story_id);
  };
  const branches = all.stories.filter((each) => each.story_id !== story_id);
  const effect = t(`“${name}” is wiped from the disk for good.`, `“${name}”会从磁盘上永久抹去。`);
  const copies = t("These stories have copies of its messages:", "以下故事里有它的消息副本：");
  openForm(
    { title: t("Purge this story?", "彻底清除这个故事？"), submit: PURGE, action, danger: true },
    h("p", { class: "prose" }, effect),
    alone.relatives.length > 0 && [h("p", {}, copies), titles(alone.relatives)],
    branches.length > 0 &&
      f.check("branches", t("Also purge the stories branched from it", "同时清除从它另开的故事"), {
        hint: branches.map((each) => each.title).join(", "),
      }),
  );
}
