/** The bot's desktop over the whole window. */
/** @import { Resource } from "../../core/resource.js" */
/** @import { ComputerStatus, Methods } from "../../protocol.js" */
/** @import { Preview } from "../viewer/preview.js" */
import { botName } from "../../chat/names.js";
import { component, fill } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { call, link } from "../../core/rpc.js";
import { BY_TOUCH, viewer } from "../viewer/viewer.js";
import { describeControl, notRunning } from "./wording.js";

/** @typedef {Methods["computer.input"][0]["events"]} Events */

/** @type {(props: {botId: string, status: Resource<ComputerStatus>, preview: Preview}) => HTMLElement} */
export const largeView = component("computer-view", (self, life, { botId, status, preview }) => {
  const bot = botName(botId);
  const view = viewer(life, {
    botId,
    preview,
    label: t(`${bot}'s computer`, `${bot} 的电脑`),
    isPaused: () => !!status.now.data?.access.paused,
    isShown: () => !!preview.picture.now,
    deliver: (all) =>
      call("computer.input", { bot_id: botId, events: /** @type {Events} */ (all) }),
    none: notRunning(),
  });
  const draw = () => {
    const { data } = status.now;
    if (data) view.draw(describeControl(bot, data), data.running);
  };
  fill(self, view.dialog);
  view.dialog.showModal();
  status.watch(life, draw);
  link.watch(life, draw);
  if (view.isMine() && !BY_TOUCH.matches) view.keys.focus();
});
