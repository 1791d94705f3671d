/** @import { Value } from "../core/value.js" */
/** @import { Bot } from "../protocol.js" */
import { randomId } from "../chat/unsent.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { put } from "../core/upload.js";
import { avatar } from "../ui/avatar.js";
import { attempt, button, filePicker, PICTURES } from "../ui/controls.js";
import { note } from "../ui/text.js";

const MAX_BYTES = 20 * 2 ** 20;

/** @param {AbortSignal} life @param {Value<Bot>} bot */
export function avatarEditor(life, bot) {
  const { bot_id } = bot.now;
  /** @param {File[]} files */
  const take = async ([file]) => {
    choose.ariaBusy = "true";
    await attempt(() => upload(bot_id, file));
    choose.ariaBusy = null;
  };
  const picker = filePicker(take, { accept: PICTURES });
  const choose = button(t("Upload a picture", "上传图片"), () => picker.click());
  const takeOff = async () => {
    await call("bot.set_avatar", { bot_id, file_id: null });
    choose.focus();
  };
  const remove = button(t("Remove picture", "移除图片"), takeOff, { class: "quiet" });
  bot.watch(life, (now) => {
    remove.hidden = !now.avatar;
  });
  const hint = t(
    "PNG, JPEG, GIF or WebP, up to 20 MB. It is cut to a square.",
    "PNG、JPEG、GIF 或 WebP，不超过 20 MB，会裁成正方形。",
  );
  return h(
    "div",
    { class: "row avatar-editor" },
    avatar({ botId: bot_id, size: 72, live: false }),
    h(
      "div",
      { class: "grow" },
      h("div", { class: "row wrap" }, choose, remove, picker),
      note(hint),
    ),
  );
}

/** @param {string} bot_id @param {File} file */
async function upload(bot_id, file) {
  if (file.size > MAX_BYTES) {
    throw new Refusal(
      "mistyped",
      t("Choose a picture of up to 20 MB.", "请选择不超过 20 MB 的图片。"),
    );
  }
  const { file_id } = await put({ key: randomId(), file });
  await call("bot.set_avatar", { bot_id, file_id }).catch((error) => {
    if (error.code !== "invalid-image") throw error;
    throw new Refusal(
      error.code,
      t(error.message, "无法读取这张图片，请换一张 PNG、JPEG、GIF 或 WebP。"),
    );
  });
}
