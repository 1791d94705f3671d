/** A Session's log as it grows. It stays at the end, unless the reader has left that. */
/** @import { Session } from "../../protocol.js" */
import { component, fill, h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { reconcile } from "../../core/patch.js";
import { isOffline } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { empty, failure, loading } from "../../ui/states.js";
import { LogWindow, lastOf } from "./log-window.js";
import { settle, step } from "./steps.js";

const NEAR_PIXELS = 40;

/** @type {(session: Session) => HTMLElement} */
export const transcript = component("session-transcript", (self, life, { session_id }) => {
  const isAtEnd = () => self.scrollHeight - self.scrollTop - self.clientHeight < NEAR_PIXELS;
  const log = new LogWindow(life, session_id, isAtEnd);
  const list = h("ol", { "aria-label": t("Steps", "步骤") });
  const state = h("div", { class: "contents" });
  const quiet = { class: "quiet" };
  const toEnd = async () => {
    await log.latest();
    self.scrollTop = self.scrollHeight;
  };
  const earlier = button(t("Show earlier steps", "显示更早的步骤"), () => log.earlier(), quiet);
  const later = h(
    "div",
    { class: "row later" },
    button(t("Show later steps", "显示后续步骤"), () => log.later(), quiet),
    button(t("Jump to the latest", "跳到最新"), toEnd, quiet),
  );
  Object.assign(self, { tabIndex: 0, role: "region", ariaLabel: t("Transcript", "运行记录") });
  fill(self, earlier, list, later, state);

  let first = 0;
  log.watch(life, ({ events, newest, error }) => {
    const begins = events?.[0]?.seq ?? 0;
    const sticks = !first || (isAtEnd() && later.hidden && begins >= first);
    const { top } = self.getBoundingClientRect();
    const anchor = [...list.children].find((row) => row.getBoundingClientRect().bottom > top);
    const was = anchor?.getBoundingClientRect().top ?? 0;
    const hadFocus = self.contains(document.activeElement);
    first = begins;

    const held = events ?? [];
    const calls = held.flatMap(({ event }) => (event.type === "response" ? event.blocks : []));
    const called = new Set(calls.map((block) => block.type === "tool-call" && block.id));
    const own = held.filter(
      ({ event }) =>
        event.type !== "tool-started" &&
        !(event.type === "tool-result" && called.has(event.call_id)),
    );
    // An event never changes, so its number says all, and what is unfolded stays so.
    const bySeq = new Map(own.map((logged) => [logged.seq, logged]));
    reconcile(list, [...bySeq.keys()], String, (seq) => step(/** @type {any} */ (bySeq.get(seq))));
    for (const { event } of held) if (event.type === "tool-result") settle(list, event);

    earlier.hidden = begins <= 1;
    later.hidden = lastOf(held) >= newest;
    const told = error && !isOffline(error);
    if (told)
      fill(
        state,
        failure(error, () => log.connect()),
      );
    else if (!events) fill(state, loading());
    else fill(state, !events.length && empty(t("Nothing has happened yet.", "还没有任何记录。")));

    if (sticks) self.scrollTop = self.scrollHeight;
    else if (anchor?.isConnected) self.scrollTop += anchor.getBoundingClientRect().top - was;
    const kept = self.contains(document.activeElement) && document.activeElement?.checkVisibility();
    if (hadFocus && !kept) self.focus({ preventScroll: true });
  });
});
