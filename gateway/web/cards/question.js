/** A question of a bot, or of one of its Assignments. */
/** @import { HumanItem } from "../protocol.js" */
import { randomId } from "../chat/unsent.js";
import { kept } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { form } from "../ui/controls.js";
import { markdown } from "../ui/markdown.js";
import { act, answerBox, choice, choices, decision, keepingText } from "./actions.js";

/** @param {HumanItem} item */
export function questionParts(item) {
  const { options = [], excerpt = "" } = item;
  // By number, since an option that is itself a number would be taken for one.
  const suggested = options.map((option, index) =>
    decision(option, () => act(item, "answer", `${index + 1}`), "option"),
  );
  const label = options.length ? t("Another answer", "其他回答") : t("Your answer", "你的回答");
  const box = keepingText(item, answerBox(label));
  const asReply = { channel_id: item.channel_id ?? "", reply_to: item.message_id };
  // A typed number means itself. A reply is an answer too, and picks no option.
  const answer = () =>
    options.length && /^\s*\d+\s*$/.test(box.value)
      ? call("channel.send", { ...asReply, message_id: randomId(), text: box.value })
      : act(item, "answer", box.value);
  const beside = choice(item, "dismiss", t("Dismiss", "忽略"), "quiet");
  return [
    markdown(excerpt),
    suggested.length > 0 && choices(...suggested),
    kept(form({ submit: t("Answer", "回答"), action: answer, beside }, box)),
  ];
}
