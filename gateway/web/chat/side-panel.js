/** The place of a Channel's or a story's sidebar, which is open while the URL has `side`. */
import { assign, fill, h } from "../core/dom.js";
import { t } from "../core/language.js";
import { go, href, hrefWith, route } from "../core/route.js";
import { reloadFromHost } from "../core/rpc.js";
import { iconButton } from "../ui/controls.js";
import { failure, loading } from "../ui/states.js";

const TOO_NARROW_FOR_BOTH = matchMedia("(max-width: 1000px)");

/** Everything in the query but the message is the sidebar's. */
function closeSidebar() {
  go(href(route.now.path, { message: route.now.query.get("message") }));
}

/**
 * @param {AbortSignal} life
 * @param {object} how
 * @param {string} how.id Of the Channel or the story.
 * @param {string} how.first The tab that it opens at.
 * @param {HTMLElement} how.beneath What it covers on a narrow screen.
 * @param {() => Promise<HTMLElement>} how.load
 */
export function sidePanel(life, { id, first, beneath, load }) {
  const flip = () => (panel.hidden ? go(hrefWith({ side: first })) : closeSidebar());
  const toggle = iconButton("panel", t("Sidebar", "侧栏"), flip);
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === "Escape" && beneath.inert && closeSidebar();
  /** @type {HTMLElement} */
  const panel = h("div", { class: "side", tabindex: -1, onkeydown });

  const arrange = async () => {
    if (route.now.path[1] !== id) return;
    const [open, hadFocus] = [route.now.query.has("side"), panel.contains(document.activeElement)];
    panel.hidden = !open;
    beneath.inert = open && TOO_NARROW_FOR_BOTH.matches;
    assign(toggle, { "aria-expanded": open });
    if (!open) {
      fill(panel);
      if (hadFocus) toggle.focus();
    } else if (!panel.firstChild) {
      fill(panel, loading());
      const sidebar = await load().catch((error) => failure(error, reloadFromHost));
      if (!panel.hidden) fill(panel, sidebar);
      if (beneath.inert) panel.focus();
    }
  };
  TOO_NARROW_FOR_BOTH.addEventListener("change", arrange, { signal: life });
  route.watch(life, arrange);
  return { toggle, panel };
}
