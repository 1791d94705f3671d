/** The tokens and passwords that a bot may use. No value ever comes back from the host. */
/** @import { Value } from "../core/value.js" */
/** @import { Bot, SecretSummary } from "../protocol.js" */
import { secretFields } from "../cards/secret-request.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { button, field } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm, menuFor, openForm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { facts, note, titled } from "../ui/text.js";
import { VERBATIM } from "../ui/typing.js";

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function secretsTab(life, bot) {
  const { bot_id } = bot.now;
  const found = new Resource(life, () => call("secret.list", { bot_id }), ["secrets"]);
  const add = button(t("Add a secret", "添加密钥"), () => openSecret(bot_id), { class: "primary" });
  return section(
    t("Secrets", "密钥"),
    t(
      "Tokens, passwords and SSH keys for the bot's commands and its browser. Its model sees only their names.",
      "供 Bot 的命令和浏览器使用的令牌、密码和 SSH 密钥。模型只能看到名称。",
    ),
    liveList(life, found, {
      label: t("Secrets", "密钥"),
      look: "list",
      rows: (data) => data.secrets,
      keyOf: (secret) => secret.name,
      build: (secret) => secretRow(bot_id, secret),
      none: t("There are no secrets.", "还没有密钥。"),
    }),
    h("div", {}, add),
  );
}

/** @param {string} bot_id @param {SecretSummary} secret */
function secretRow(bot_id, secret) {
  const { name, hosts, audience_ids } = secret;
  const remove = () =>
    confirm(
      t(`Delete ${name}?`, `删除 ${name}？`),
      t("Each sandbox that was given its value is stopped.", "拿到过它的沙箱都会停止。"),
      t("Delete", "删除"),
      () => call("secret.delete", { bot_id, name }),
    );
  const where = hosts.join(", ") || t("For any host", "可用于任何主机");
  const members = audience_ids.length;
  const shared = members > 0 && t(`Members who have it: ${members}`, `${members} 个成员可用`);
  return h(
    "li",
    { class: "row" },
    titled(name, facts(where, shared)),
    menuFor(name, [
      { label: t("Replace…", "替换…"), action: () => openSecret(bot_id, secret) },
      { label: t("Share with members…", "与成员共享…"), action: () => openSharing(bot_id, secret) },
      { label: t("Delete", "删除"), action: remove, danger: true },
    ]),
  );
}

/** @param {string} bot_id @param {SecretSummary} [old] */
function openSecret(bot_id, old) {
  const name = h("input", { required: true, placeholder: "GITHUB_TOKEN", ...VERBATIM });
  Object.assign(name, { value: old?.name ?? "", readOnly: Boolean(old) });
  const { fields, save } = secretFields(t("Value", "值"), old?.hosts ?? []);
  const action = () => save(bot_id, name.value.trim());
  openForm(
    { title: t("Secret", "密钥"), submit: t("Save", "保存"), action },
    field(t("Name", "名称"), name),
    ...fields,
  );
}

/** @param {string} bot_id @param {SecretSummary} secret */
async function openSharing(bot_id, { name, audience_ids }) {
  const members = [];
  /** @type {string | null | undefined} */
  let cursor;
  do {
    const page = await call("audience.list", { bot_id, limit: 200, cursor });
    members.push(...page.audiences.filter((each) => each.access === "member" && !each.closed_at));
    cursor = page.cursor;
  } while (cursor);
  const boxes = members.map((member) => {
    const checked = audience_ids.includes(member.audience_id);
    return { member, checked, box: h("input", { type: "checkbox", checked }) };
  });
  const action = async () => {
    for (const { member, checked, box } of boxes) {
      const { audience_id } = member;
      if (box.checked === checked) continue;
      await call("secret.share", { bot_id, name, audience_id, shared: box.checked });
    }
  };
  openForm(
    { title: t(`Share ${name}`, `共享 ${name}`), submit: t("Save", "保存"), action },
    note(
      boxes.length
        ? t(
            "Anyone in such a conversation can have the bot use it.",
            "对话中的任何人都能让 Bot 使用它。",
          )
        : t(
            "This bot has no members. Guests get no secret.",
            "这个 Bot 没有成员。访客不能使用密钥。",
          ),
    ),
    ...boxes.map(({ member, box }) => field(`${member.name} (${member.platform})`, box)),
  );
}
