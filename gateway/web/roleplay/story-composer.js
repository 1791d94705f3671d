/** Where the Human writes. The text stays in the browser until the host has it. */
/** @import { StoryView } from "./story-view.js" */
import { randomId } from "../chat/unsent.js";
import { component, fill, h } from "../core/dom.js";
import { keptDraft } from "../core/drafts.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button, iconButton } from "../ui/controls.js";
import { explain } from "../ui/errors.js";
import { fitHeight, isComposing, offerFocus } from "../ui/typing.js";

/** @type {(view: StoryView) => HTMLElement} */
export const storyComposer = component("story-composer", (self, life, view) => {
  const { storyId: story_id, feed, jump } = view;
  /** `sent` keeps its id through a retry, so the host never stores it twice. */
  const blank = /** @type {{text: string, sent?: {id: string, text: string}}} */ ({ text: "" });
  const written = keptDraft(`typed:${story_id}/message`, blank);
  const box = h("textarea", {
    ...{ rows: 1, dir: "auto", enterkeyhint: "send", "aria-label": t("Your message", "你的消息") },
    placeholder: t("What do you say or do?", "你要说什么、做什么？"),
  });
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const note = h("p", { class: "reach muted small clip", "aria-live": "polite" });
  const isWriting = () => feed.now.story?.status === "writing";

  /** What was typed since it was sent stays. @param {string} id */
  const arrived = (id) => {
    const { text, sent } = written.now;
    if (sent?.id !== id) return;
    problem.hidden = true;
    written.set({ text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text });
  };
  const submit = async () => {
    const { text, sent } = written.now;
    box.focus();
    if (!text.trim()) return;
    if (isWriting()) {
      note.textContent = t("Wait for the reply, or stop it.", "请等回复写完，或先停止。");
      return;
    }
    const id = sent?.text === text ? sent.id : randomId();
    written.set({ text, sent: { id, text } });
    try {
      await call("story.send", { story_id, message_id: id, text: text.trim() });
      arrived(id);
      jump.set({ to: "end" });
    } catch (error) {
      Object.assign(problem, { textContent: explain(error), hidden: false });
    }
  };
  const halt = () => {
    box.focus();
    return call("story.stop", { story_id });
  };
  const send = iconButton("send", t("Send", "发送"), submit, { class: "primary square" });
  const stop = iconButton("stop", t("Stop", "停止"), halt, { class: "square" });

  box.addEventListener("input", () => written.set({ ...written.now, text: box.value }));
  box.addEventListener("keydown", (event) => {
    if (isComposing(event) || event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    submit();
  });
  const frame = h("div", { class: "frame" }, h("div", { class: "line" }, box, send, stop));
  const deleted = h(
    "p",
    { class: "row muted" },
    h("span", { class: "grow" }, t("This story was deleted.", "这个故事已删除。")),
    button(t("Restore", "恢复"), () => call("story.restore", { story_id })),
  );
  fill(self, problem, frame, deleted, note);

  const render = () => {
    const { text, sent } = written.now;
    if (sent && feed.messages.some((each) => each.message_id === sent.id)) return arrived(sent.id);
    if (box.value !== text) box.value = text;
    fitHeight(box);
    send.disabled = !text.trim();
    [send.hidden, stop.hidden] = [isWriting(), !isWriting()];
    frame.hidden = !!feed.now.story?.deleted;
    deleted.hidden = !frame.hidden;
    if (!isWriting()) note.textContent = "";
  };
  for (const source of [written, feed]) source.watch(life, render);
  offerFocus(box);
});
