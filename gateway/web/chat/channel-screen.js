/** One conversation: its bar, timeline and composer, beside its sidebar. */
/** @import { ChannelDetail } from "../protocol.js" */
import { component, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { go, href, hrefWith, route } from "../core/route.js";
import { call, isGone, isOffline } from "../core/rpc.js";
import { Value } from "../core/value.js";
import { acceptDrops } from "../ui/drops.js";
import { notFound, topBar } from "../ui/page.js";
import { failure, loading } from "../ui/states.js";
import { atWork } from "./at-work.js";
import { channelBar } from "./channel-bar.js";
import { composer } from "./composer.js";
import { ComposerState } from "./composition.js";
import { Feed } from "./feed.js";
import { followNeeds } from "./needs.js";
import { followReceipts } from "./receipts.js";
import { sidePanel } from "./side-panel.js";
import { timeline } from "./timeline.js";
import { Unsent } from "./unsent.js";
import { attach } from "./uploads.js";

/**
 * What the parts of a conversation share.
 * @typedef {object} Chat
 * @property {Value<ChannelDetail>} detail It changes only with the Channel or its members.
 * @property {Feed} feed
 * @property {ComposerState} composing
 * @property {Unsent} unsent
 * @property {ReturnType<typeof followNeeds>} needs
 * @property {ReturnType<typeof followReceipts>} receipts
 * @property {(messageId?: string) => unknown} jump To a message, or to the end.
 * @property {() => void} write Puts the focus in the composer.
 */

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("channel-screen", (self, life, { path: [channelId = ""] }) => {
  const feed = new Feed(life, channelId, route.now.query.get("message"));
  const load = () => call("channel.get", { channel_id: channelId });
  const loaded = new Resource(life, load, ["roster", "bots", "settings"]);
  /** @type {Value<ChannelDetail> | undefined} */
  let detail;
  /** @param {ChannelDetail} of */
  const identity = (of) => JSON.stringify([of.channel, of.members]);

  loaded.watch(life, ({ data, error }) => {
    if (isGone(error)) {
      detail = undefined;
      const hint = t("It may have been deleted.", "它可能已被删除。");
      fill(self, notFound(t("There is no such conversation.", "这个对话不存在。"), hint));
    } else if (!data) {
      const told = error && !isOffline(error);
      fill(
        self,
        told
          ? [topBar(t("Conversation", "对话")), failure(error, () => loaded.reload())]
          : loading(),
      );
    } else if (data.channel.channel_id !== channelId) {
      // The URL has a name, and notifications come by id.
      const query = Object.fromEntries(route.now.query);
      go(href(["channel", data.channel.channel_id], query), { replace: true });
    } else if (!detail) {
      detail = new Value(data);
      fill(self, conversation({ feed, detail }));
    } else if (identity(data) !== identity(detail.now)) detail.set(data);
  });
});
export default screen;

/** @type {(props: Pick<Chat, "feed" | "detail">) => HTMLElement} */
const conversation = component("chat-conversation", (self, life, { feed, detail }) => {
  const { channelId } = feed;
  let target = route.now.query.get("message");
  /** @type {Chat} */
  const chat = {
    feed,
    detail,
    composing: ComposerState.of(channelId),
    unsent: new Unsent(life, feed),
    needs: followNeeds(life, channelId),
    receipts: followReceipts(life, feed),
    write: () => foot.querySelector("textarea")?.focus(),
    jump(messageId) {
      const was = target;
      target = messageId ?? null;
      if (target !== was) go(hrefWith({ message: target }), { replace: !target });
      return feed.jump(messageId);
    },
  };
  const foot = h("div", { class: "contents" });
  const body = h("div", { class: "contents" }, timeline(chat), atWork(detail), foot);
  const { toggle, panel } = sidePanel(life, {
    id: channelId,
    first: "members",
    beneath: body,
    load: async () => (await import("../sidebar/channel-sidebar.js")).channelSidebar({ channelId }),
  });
  // A conversation on a platform has no members, and so no sidebar.
  const isOwn = detail.now.channel.kind !== "external";
  toggle.hidden = !isOwn;
  if (!isOwn && route.now.query.has("side")) go(hrefWith({ side: null }), { replace: true });
  const column = h("div", { class: "column" }, channelBar({ detail, toggle }), body);
  fill(self, column, isOwn && panel);

  /** @type {boolean | undefined} */
  let writable;
  detail.watch(life, ({ channel }) => {
    if (channel.can_send === writable) return;
    writable = channel.can_send;
    const note = t(
      "You can read this conversation, but not write in it.",
      "这个对话只能查看，不能发言。",
    );
    fill(foot, writable ? composer(chat) : h("p", { class: "read-only muted" }, note));
  });
  const hint = t("Drop files to attach them", "松开即可添加文件");
  acceptDrops(column, hint, (files) => writable && attach(chat.composing, files));

  route.watch(life, ({ path, query }) => {
    if (path[1] !== channelId || query.get("message") === target) return;
    target = query.get("message");
    feed.jump(target ?? undefined);
  });
});
