/** @import { Collect } from "../protocol.js" */
/** @import { Granted } from "./grants.js" */
import { accessChoice } from "../audiences/access-form.js";
import { channelName } from "../chat/names.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { botOf } from "../core/team.js";
import { field, select } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { note } from "../ui/text.js";
import { ANY_CONVERSATION, COLLECTS } from "./wording.js";

export const idBox = () => h("input", { required: true, maxlength: 200, autocomplete: "off" });

/** @param {string} binding_id */
export function openNewGrant(binding_id) {
  const id = idBox();
  const access = accessChoice();
  const action = () => {
    const conversation_id = id.value.trim();
    if (conversation_id === ANY_CONVERSATION) {
      const instead = t("For that, use “Grant every conversation”.", "请使用“授权所有对话”。");
      throw new Refusal("mistyped", instead);
    }
    return call("provider.grant", { binding_id, conversation_id, access: access.read() });
  };
  const hint = t(
    "The platform's own. Or write to the bot there, and grant the request.",
    "平台自己的 ID。也可以在那里给 Bot 发消息，再批准请求。",
  );
  openForm(
    { title: t("Grant a conversation", "授权对话"), submit: t("Grant", "授权"), action },
    field(t("Conversation id", "对话 ID"), id, hint),
    access.element,
  );
}

/** @param {string} binding_id */
export function openWildcard(binding_id) {
  const action = () => call("provider.grant", { binding_id, conversation_id: ANY_CONVERSATION });
  const warning = t(
    "Anyone who can find this account can then chat with the bot as a guest, and spend the guests' share of its budget. That includes conversations that you declined.",
    "此后任何能找到这个账号的人都可以作为访客和 Bot 聊天，并消耗访客那部分预算。你拒绝过的对话也包括在内。",
  );
  const title = t("Grant every conversation?", "授权所有对话？");
  openForm(
    { title, submit: t("Let anyone in", "允许任何人"), danger: true, action },
    h("p", { class: "caution" }, warning),
  );
}

/** @param {Granted} granted */
export async function openGrant({ grant, name, kind, binding_id, bot_id }) {
  const { groups } = await call("attention.get", { bot_id });
  const reachable = [botOf(bot_id)?.dm_channel_id ?? [], groups.map((each) => each.channel_id)];
  const routes = [...new Set([...reachable.flat(), ...grant.routes])].map((value) =>
    h("input", { type: "checkbox", value, checked: grant.routes.includes(value) }),
  );
  const canPost = h("input", { type: "checkbox", checked: grant.can_post });
  const collect = select(
    [
      ["inherit", t("As the bot or the default has it", "由 Bot 或默认设置决定")],
      ...Object.entries(COLLECTS),
    ],
    grant.collect ?? "inherit",
  );
  const action = () =>
    call("provider.grant", {
      binding_id,
      conversation_id: grant.conversation_id,
      can_post: canPost.checked,
      collect: /** @type {Collect | "inherit"} */ (collect.value),
      routes: routes.filter((box) => box.checked).map((box) => box.value),
    });
  const routesHint = t(
    "Every member of a ticked Channel can read it, and that Channel's attention rules apply. With none, it reaches only the bot's Inbox.",
    "勾选的对话里，所有成员都能看到，并按那个对话的关注方式处理。都不选则只进入 Bot 的收件箱。",
  );
  openForm(
    { title: name, submit: t("Save", "保存"), action },
    kind !== "feed" &&
      field(
        t("May post unasked", "可主动发言"),
        canPost,
        t("Otherwise the bot only replies.", "否则 Bot 只能回复。"),
      ),
    (kind ?? "group") === "group" && field(t("In a group, keep", "群聊中保留"), collect),
    h(
      "fieldset",
      { class: "grant-routes" },
      h("legend", {}, t("Also show in", "同时显示在")),
      routes.map((box) => field(channelName(box.value), box)),
      note(routesHint),
    ),
  );
}

/** @param {string} bot_id @param {string} place_id */
export function openThread(bot_id, place_id) {
  const id = idBox();
  const action = () =>
    call("provider.set_thread", { bot_id, place_id, thread_id: id.value.trim(), collect: "all" });
  id.pattern = ".*\\S.*";
  const hint = t("The bot then gets all that is said in it.", "Bot 会收到其中的全部消息。");
  openForm(
    { title: t("Follow a thread", "关注话题"), submit: t("Follow", "关注"), action },
    field(t("Thread id", "话题 ID"), id, hint),
  );
}
