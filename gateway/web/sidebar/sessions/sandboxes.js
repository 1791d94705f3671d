/** What runs in a bot's sandboxes, such as a server to look at. It shows only while there is any. */
/** @import { RunningSandbox } from "../../protocol.js" */
import { h } from "../../core/dom.js";
import { t } from "../../core/language.js";
import { Resource } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { liveList } from "../../ui/live-list.js";
import { menuFor } from "../../ui/overlays.js";
import { entry, part } from "../parts.js";

// Nothing tells the host when a server begins to listen.
const LOOK_MILLISECONDS = 3000;

/** @param {AbortSignal} life @param {string} bot_id */
export function runningSandboxes(life, bot_id) {
  const found = new Resource(life, () => call("sandbox.list", { bot_id }), ["sandboxes"]);
  const name = t("Running commands", "正在运行的命令");
  const list = liveList(life, found, {
    label: name,
    rows: (data) => data.sandboxes,
    keyOf: (sandbox) => sandbox.session_id,
    build: sandboxRow,
    none: "",
  });
  const whole = part(name, null, list);
  whole.hidden = true;
  found.watch(life, ({ data }) => {
    whole.hidden = !data?.sandboxes.length;
  });
  const looking = setInterval(() => whole.hidden || found.reload(), LOOK_MILLISECONDS);
  life.addEventListener("abort", () => clearInterval(looking));
  return whole;
}

/** @param {RunningSandbox} sandbox */
function sandboxRow({ session_id, commands, ports, kept }) {
  /** @param {number} port */
  const opener = (port) =>
    button(t(`Open port ${port}`, `打开端口 ${port}`), async () => {
      const { url } = await call("sandbox.open", { session_id, port });
      window.open(url, "_blank", "noopener,noreferrer");
    });
  const keep = {
    label: kept ? t("End with its work", "随工作结束") : t("Keep it running", "保持运行"),
    action: () => call("sandbox.keep", { session_id, keep: !kept }),
  };
  const stop = {
    label: t("Stop", "停止"),
    action: () => call("sandbox.stop", { session_id }),
    danger: true,
  };
  return entry({
    title: commands[0],
    lines: [
      ...commands.slice(1).map((command) => h("code", {}, command)),
      kept
        ? t("Runs until you stop it", "会一直运行，直到你停止它")
        : t("Ends with the bot's work", "Bot 的工作结束时随之结束"),
      h("span", { class: "row wrap" }, ports.map(opener)),
    ],
    actions: menuFor(commands[0], [keep, stop]),
  });
}
