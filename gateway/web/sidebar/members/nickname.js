import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call } from "../../core/rpc.js";
import { settings } from "../../core/team.js";
import { field } from "../../ui/controls.js";
import { openForm } from "../../ui/overlays.js";

/** What bots call the Human in one Channel. @param {string} channelId */
export async function openNickname(channelId) {
  const { members } = await call("channel.get", { channel_id: channelId });
  const usual = settings.now.data?.human_name;
  const now = members.find((member) => member.kind === "human")?.name;
  const name = h("input", { value: now === usual ? "" : now, placeholder: usual, maxlength: 80 });
  const action = () =>
    call("channel.set_nickname", { channel_id: channelId, nickname: name.value.trim() || null });
  const hint = t(
    "What bots call you here. Leave it empty for your usual name.",
    "Bot 在这里对你的称呼。留空则使用你平时的名字。",
  );
  openForm(
    { title: t("Your nickname here", "你在这里的昵称"), submit: t("Save", "保存"), action },
    field(t("Nickname", "昵称"), name, hint),
  );
}
