/** Signing in to a remote MCP server. The host gets its tokens, and the page never sees them. */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call, Refusal } from "../core/rpc.js";
import { button, field } from "../ui/controls.js";
import { explain } from "../ui/errors.js";
import { openForm } from "../ui/overlays.js";
import { toast } from "../ui/toast.js";
import { VERBATIM } from "../ui/typing.js";

/** @typedef {{bot_id: string, name: string}} Which */

/** @param {string} name */
const titleFor = (name) => t(`Sign in to ${name}`, `登录 ${name}`);

/** @param {Which} server */
export async function openSignIn({ bot_id, name }) {
  const which = { bot_id, name };
  try {
    await start(which);
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "mcp-client-needed")) throw error;
    askForApp(which, explain(error));
  }
}

/** @param {Which} which @param {{client_id?: string, client_secret?: string}} [app] */
async function start(which, app) {
  const { url } = await call("mcp.sign_in", { ...which, origin: location.origin, ...app });
  const address = h("input", { ...VERBATIM, required: true, placeholder: "http://127.0.0.1" });
  const link = { href: url, class: "button primary", target: "_blank", rel: "noopener noreferrer" };
  const site = new URL(url).host;
  // The host keeps an app that it was given, also a mistyped one.
  const changeApp = () => {
    dialog.close();
    const why = t(
      `Give the app that you registered at ${site}.`,
      `请填写你在 ${site} 注册的应用。`,
    );
    askForApp(which, why);
  };
  const dialog = openForm(
    {
      title: titleFor(which.name),
      submit: t("Use this address", "使用这个网址"),
      action: () => call("mcp.finish_sign_in", { ...which, address: address.value }),
    },
    h(
      "div",
      { class: "row wrap" },
      h("a", link, t(`Continue at ${site}`, `前往 ${site}`)),
      button(t("Use your own app", "使用自己的应用"), changeApp),
    ),
    h("p", {}, t("This closes once you have signed in there.", "登录完成后，此窗口会自动关闭。")),
    field(
      t("Address of the last page", "最后那个页面的网址"),
      address,
      t("Only if that page did not load.", "仅在那个页面打不开时才需要填写。"),
    ),
  );
  const open = new AbortController();
  dialog.addEventListener("close", () => open.abort());
  call("mcp.finish_sign_in", which, open.signal)
    .then(() => toast(t(`Signed in to ${which.name}.`, `已登录 ${which.name}。`)))
    .catch((error) => dialog.open && toast(explain(error), "bad"))
    .finally(() => dialog.close());
}

/** @param {Which} which @param {string} why */
function askForApp(which, why) {
  const id = h("input", { ...VERBATIM, required: true });
  const secret = h("input", { type: "password", autocomplete: "new-password" });
  const action = () =>
    start(which, { client_id: id.value.trim(), client_secret: secret.value.trim() });
  openForm(
    { title: titleFor(which.name), submit: t("Continue", "继续"), action },
    h("p", { class: "prose" }, why),
    field(t("Client ID", "客户端 ID"), id),
    field(t("Client secret", "客户端密钥"), secret, t("If the app has one.", "没有则留空。")),
  );
}
