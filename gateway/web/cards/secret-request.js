/** A bot asks for a secret. The value goes to the host alone, and is kept nowhere in this page. */
/** @import { HumanItem } from "../protocol.js" */
import { h, kept } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { field, form } from "../ui/controls.js";
import { markdown } from "../ui/markdown.js";
import { VERBATIM } from "../ui/typing.js";
import { choice } from "./actions.js";

/** @param {HumanItem} item */
export function secretRequestParts(item) {
  const name = item.path ?? "";
  const { fields, save } = secretFields(name, item.options ?? []);
  const beside = choice(item, "decline", t("Decline", "拒绝"));
  const action = () => save(item.bot_id ?? "", name);
  const asking = form({ submit: t("Save secret", "保存密钥"), action, beside }, ...fields);
  return [markdown(item.excerpt ?? ""), kept(asking)];
}

/** @param {string} label @param {string[]} suggested */
export function secretFields(label, suggested) {
  const masked = h("input", { type: "password", required: true, autocomplete: "off" });
  const hosts = h("input", { placeholder: "api.github.com", ...VERBATIM });
  hosts.value = suggested.join(", ");
  // Such a field drops the line breaks of a private key.
  let pasted = "";
  masked.addEventListener("paste", (event) => {
    pasted = event.clipboardData?.getData("text").replaceAll("\r", "").trim() ?? "";
  });
  const flat = (/** @type {string} */ text) => text.replace(/\s/g, "");
  /** @param {string} bot_id @param {string} name */
  const save = (bot_id, name) =>
    call("secret.set", {
      bot_id,
      name,
      value: pasted.includes("\n") && flat(pasted) === flat(masked.value) ? pasted : masked.value,
      hosts: hosts.value.split(/[\s,]+/).filter(Boolean),
    });
  const fields = [
    field(label, masked, t("It enters no conversation.", "它不会进入任何对话。")),
    field(
      t("Only for these hosts", "仅用于这些主机"),
      hosts,
      t(
        "Only they get the value. With none, the bot's commands get it, and can send it to any host that you allow.",
        "只有这些主机会收到它。留空时，Bot 的命令会直接拿到它，并可发给你允许的任何主机。",
      ),
    ),
  ];
  return { fields, save };
}
