/** What was said around an item of the Inbox. Looking marks nothing as read. */
/** @import { Message, Methods } from "../protocol.js" */
import { viaMark } from "../audiences/wording.js";
import { attachments } from "../chat/attachments.js";
import { authorPicture } from "../chat/message-row.js";
import { nameOf } from "../chat/names.js";
import { worded } from "../chat/notice-row.js";
import { externalHeader } from "../chat/provider-message.js";
import { component, fill, h } from "../core/dom.js";
import { moment, unmarked } from "../core/format.js";
import { t } from "../core/language.js";
import { hasFocus, reconcile, takeFocus } from "../core/patch.js";
import { Resource } from "../core/resource.js";
import { call, on } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icon.js";
import { markdown, prepare } from "../ui/markdown.js";
import { shown } from "../ui/states.js";

const FIRST = 5;
const STEP = 10;
const MOST = 200;

/** @typedef {{channelId: string, messageId: string}} Centre */

/** @param {Centre} centre */
export function foldedNeighbours(centre) {
  const inside = h("div");
  const ontoggle = () => fill(inside, whole.open && neighbours(centre));
  const summary = h("summary", { class: "muted small" }, t("Messages around it", "前后的消息"));
  const whole = h("details", { class: "neighbours", ontoggle }, summary, inside);
  return whole;
}

/** @type {(centre: Centre) => HTMLElement} */
const neighbours = component("message-neighbours", (self, life, { channelId, messageId }) => {
  /** @param {Omit<Methods["channel.timeline"][0], "channel_id">} where */
  const read = async (where) => {
    const page = await call("channel.timeline", { channel_id: channelId, limit: STEP, ...where });
    await prepare(page.messages.map((message) => message.text));
    return page;
  };
  const first = new Resource(life, () => read({ around: messageId, limit: FIRST }));
  const list = h("div", { class: "stack" });
  /** @type {Message[]} */
  let messages = [];
  const draw = () =>
    reconcile(
      list,
      messages,
      (each) => each.revision,
      (each) => said(each, channelId, each.message_id === messageId),
    );

  /** @param {HTMLElement} control @param {string | null} cursor */
  const offer = (control, cursor) => {
    if (!cursor && hasFocus(control)) takeFocus(list);
    control.hidden = !cursor;
    draw();
  };
  const older = async () => {
    const page = await read({ before_revision: messages[0].revision });
    messages = [...page.messages, ...messages];
    offer(earlier, page.older_cursor);
  };
  const newer = async () => {
    const page = await read({ after_revision: messages.at(-1)?.revision });
    messages = [...messages, ...page.messages];
    offer(later, page.newer_cursor);
  };
  /** A purge or an edit changes what is already shown. */
  const again = async () => {
    let after_revision = messages[0].revision - 1;
    while (after_revision < (messages.at(-1)?.revision ?? 0)) {
      const page = await read({ after_revision, limit: Math.min(messages.length, MOST) });
      const fresh = new Map(page.messages.map((each) => [each.revision, each]));
      messages = messages.map((each) => fresh.get(each.revision) ?? each);
      after_revision = page.messages.at(-1)?.revision ?? Infinity;
    }
    draw();
  };
  on(life, "views.changed", ({ views, channel_ids: ids }) => {
    if (messages.length && views.includes("roster") && (ids?.includes(channelId) ?? true))
      again().catch(() => {}); // After a lost connection, `first` reads them all anew.
  });
  const earlier = button([icon("up"), t("Earlier", "更早")], older, { class: "quiet small" });
  const later = button([icon("down"), t("Later", "更晚")], newer, { class: "quiet small" });
  const body = shown(life, first, (page) => {
    messages = page.messages;
    offer(earlier, page.older_cursor);
    offer(later, page.newer_cursor);
    return [earlier, list, later];
  });
  fill(self, body);
});

/** @param {Message} message @param {string} channel_id @param {boolean} isCentre */
function said(message, channel_id, isCentre) {
  const { author, external, message_id, notice, quote, sent_at, text, via } = message;
  const name = (author.kind !== "human" && external?.sender) || nameOf(author);
  const bot = botOf(notice?.bot_id ?? channel_id)?.name ?? "Bot";
  const isNotice = author.kind === "system";
  return h(
    "article",
    { "aria-current": isCentre ? "true" : null },
    isNotice ? h("span", { class: "tile" }, icon("info")) : authorPicture(author, name, 24),
    h(
      "div",
      { class: "grow" },
      h(
        "header",
        { class: "row wrap small" },
        h("strong", { dir: "auto" }, name),
        external && externalHeader(external, author),
        h("span", { class: "muted" }, moment(sent_at)),
      ),
      via && viaMark(via),
      quote &&
        h(
          "p",
          { class: "muted small clip" },
          `↩ ${nameOf(quote.author)} · `,
          unmarked(quote.excerpt),
        ),
      isNotice ? worded(message, bot) : markdown(text),
      attachments(message.attachments ?? [], { channel_id, message_id }),
    ),
  );
}
