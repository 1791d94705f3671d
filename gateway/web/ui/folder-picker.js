/** A field for a folder on the host's machine, which can be typed or picked. */
/** @import { FolderListing } from "../protocol.js" */
import { fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { button, field, iconButton } from "./controls.js";
import { explain } from "./errors.js";
import { icon } from "./icon.js";
import { note } from "./text.js";

/** The folder that is shown is the one in `input`. @param {string} label @param {HTMLInputElement} input @param {string} hint */
export function folderField(label, input, hint, { open = false } = {}) {
  const name = t("On the host", "主机上");
  const panel = h("div", { class: "folder-picker", role: "group", "aria-label": name, onkeydown });
  const browse = button([icon("folder"), t("Browse", "浏览")], () => show(!!panel.hidden));
  const whole = field(label, input, hint);
  const line = h("div", { class: "row folder-line" });
  input.replaceWith(line);
  fill(line, input, browse);
  line.after(panel);
  let asked = 0;

  /** @param {boolean} wanted */
  async function show(wanted) {
    panel.hidden = !wanted;
    browse.ariaExpanded = `${wanted}`;
    if (wanted) await follow();
  }

  /** A path that is half typed shows the folders that it could become. */
  async function follow() {
    const [mine, typed] = [++asked, input.value.trim() || "~"];
    const cut = typed.lastIndexOf("/") + 1;
    const start = typed.slice(cut);
    const begun = () => call("folder.list", { path: typed.slice(0, cut) || "~", start });
    const whole = () => call("folder.list", { path: typed }).catch(begun);
    const content = await (start === "." ? begun() : whole()).then(listed, (error) => [
      h("p", { class: "muted" }, explain(error)),
      button(t("Go to the home folder", "回到主目录"), () => enter("~")),
    ]);
    if (mine === asked) fill(panel, content);
  }

  /** @param {string} path */
  async function enter(path) {
    input.value = (await call("folder.list", { path })).path;
    input.dispatchEvent(new Event("input"));
    await follow();
    /** @type {HTMLElement} */ (
      panel.querySelector("li button") ?? panel.querySelector("button")
    )?.focus();
  }

  /** @param {FolderListing} listing */
  function listed({ path, parent, folders, truncated }) {
    const up = () => enter(parent ?? path);
    const rows = folders.map((each, index) =>
      h(
        "li",
        {},
        button(
          [icon("folder"), h("span", { class: "clip", dir: "auto" }, each)],
          () => enter(`${parent ? path : ""}/${each}`),
          { class: "quiet", tabindex: index ? -1 : 0 },
        ),
      ),
    );
    return [
      h(
        "div",
        { class: "row" },
        iconButton("up", t("Up one folder", "上一级"), up, { disabled: !parent }),
        h("strong", { class: "clip", dir: "auto" }, path.split("/").at(-1) || "/"),
      ),
      rows.length ? h("ul", {}, rows) : note(t("No folder is in here.", "这里没有子文件夹。")),
      truncated &&
        note(t("There are more. Type how a name begins.", "还有更多，请输入名称的开头。")),
    ];
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    const all = [...panel.querySelectorAll("button")];
    all[all.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step]?.focus();
    event.preventDefault();
  }

  input.addEventListener("input", (event) => event.isTrusted && !panel.hidden && follow());
  show(open);
  return whole;
}
