/** A call that may run only with the Human's yes. All of its input is shown, and never folded. */
/** @import { Approval, HumanItem, Remember } from "../protocol.js" */
import { component, fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call, Refusal } from "../core/rpc.js";
import { note } from "../ui/text.js";
import { VERBATIM } from "../ui/typing.js";
import { choices, decision } from "./actions.js";

/** The line by which a command goes to its folder. Rules hold it, so a stored input has it. */
export const TO_FOLDER = /^cd -- ((?:~\/)?(?:[\w@%+=:,./-]+|(?:'[^']*'|"'")+)) \|\| exit \d+\n/;

/** The host that a power opens, if it is of that kind. @param {string} power */
const hostOf = (power) => power.match(/^open (\S+)$/)?.[1];

/** @type {Record<string, string>} */
const SHARES = {
  read: t("a tab that you share to read", "你共享的只读标签页"),
  control: t("a tab that you share to control", "你共享的可操作标签页"),
  profile: t("your whole browser profile", "你的整个浏览器配置"),
};

/** All that a broad rule covers. @param {Pick<Approval, "tool" | "power">} what */
export function describePower({ tool, power }) {
  if (power === "network") return t("Commands with network access", "可访问网络的命令");
  if (power === "unsandboxed") return t("Commands outside the sandbox", "沙箱之外的命令");
  if (power === "keep") return t("Commands that outlast their work", "工作结束后继续运行的命令");
  if (power === "browser") {
    return t(`Browser Sessions that start with ${tool}`, `以 ${tool} 开始使用浏览器的会话`);
  }
  if (power.startsWith("browser ")) {
    const what = SHARES[power.slice("browser ".length)];
    return t(`Sessions that start with ${tool} in ${what}`, `以 ${tool} 开始使用${what}的会话`);
  }
  if (power.startsWith("computer ")) {
    return t(`Sessions on this desktop that start with ${tool}`, `以 ${tool} 开始使用该桌面的会话`);
  }
  const host = hostOf(power);
  if (host) return t(`Addresses at ${host} and connections to it`, `${host} 上的网址及到它的连接`);
  return t(`Calls of ${tool}`, `对 ${tool} 的调用`);
}

const COMMAND = /^run a command in (.+), (with no sandbox|sandboxed, but with the network)[^/]*$/s;
const BROWSING = /^use the browser for this Session, with the logins of its profile ([\w@-]+)$/;
const SHARED =
  /^(read the tab|control the tab|use the whole browser profile) that you share, for this Session$/;
const DESKTOP =
  /^use its virtual desktop for this Session, (?:on the Machine ([\w-]+)|in the sandbox)/;
const SCREEN = /^see and operate your own screen for this Session/;
const CONNECTING = /^let a command connect to ([^\s,]+)(,.+)?$/;
const OPENING = /^(?:(.+), and )?open an address at (\S+) that it composed after [^,]+(,.+)?$/;

/**
 * The host's English phrase as a sentence. An old one gives a bot's own folder by its path.
 * One that is not known here is shown as it came.
 * @param {string | null} botId @param {string} phrase
 * @returns {string}
 */
export function describeWish(botId, phrase) {
  const [, first, host, forWhom] = phrase.match(OPENING) ?? [];
  if (host && !forWhom) {
    const opening = t(
      `An address at ${host} that the bot put together itself, after reading text from outside. That site learns all that is in it. A yes covers the site for the rest of this Session:`,
      `Bot 在读过外部内容后，自己拼出了一个 ${host} 上的网址。网址里的所有内容都会被该网站看到。允许后，本会话中打开该网站不再询问：`,
    );
    return first ? `${describeWish(botId, first)} ${opening}` : opening;
  }
  const [, reached, forMember] = phrase.match(CONNECTING) ?? [];
  if (reached && !forMember) {
    return t(
      `A connection to ${reached}. A command can send that host anything in the bot's folders. A yes covers it for the rest of this Session. The command:`,
      `连接到 ${reached}。命令可以把 Bot 文件夹里的任何内容发给这个主机。允许后，本会话中不再询问。命令是：`,
    );
  }
  const [, profile] = phrase.match(BROWSING) ?? [];
  if (profile) {
    return t(
      `Use of the browser for the rest of this Session, on any public site and with the logins of the profile “${profile}”. You can watch and pause it in the Browser tab. The first step:`,
      `在本会话余下的时间里使用浏览器，可访问任何公网网站，并使用配置“${profile}”中的登录状态。你可以在“浏览器”页观看或暂停。第一步是：`,
    );
  }
  const [, shared] = phrase.match(SHARED) ?? [];
  if (shared) {
    const what = shared.startsWith("read")
      ? t("Reading the tab that you share", "读取你共享的标签页")
      : shared.startsWith("control")
        ? t("Clicking and typing as you in the tab that you share", "以你的身份操作你共享的标签页")
        : t(
            "Use of your own browser, with all its tabs and logins",
            "使用你自己的浏览器及其所有标签页和登录状态",
          );
    return t(
      `${what}, for the rest of this Session or until sharing ends. The first step:`,
      `${what}，直到本会话或共享结束。第一步是：`,
    );
  }
  const [desktop, machine] = phrase.match(DESKTOP) ?? [];
  if (desktop) {
    return t(
      `Use of its virtual desktop for the rest of this Session, ${machine ? `on ${machine}` : "in the sandbox"} and with no network. You can watch and pause it in the Computer tab. The first step:`,
      `在本会话余下的时间里使用${machine ? ` ${machine} 上` : "沙箱中"}的虚拟桌面，不能联网。你可以在“电脑”页观看或暂停。第一步是：`,
    );
  }
  if (SCREEN.test(phrase)) {
    return t(
      "Use of the host's own screen for the rest of this Session, with no sandbox. It can see and do all that you can there. The first step:",
      "在本会话余下的时间里使用主机自己的屏幕，没有沙箱。你在那里能看到和做到的，它都能。第一步是：",
    );
  }
  const [, path, reach] = phrase.match(COMMAND) ?? [];
  if (!path) return t(`The request is to ${phrase}:`, `请求内容：${phrase}`);
  let folder = t(path, ` ${path} `);
  if (path === "its Memory" || path.endsWith(`/memory/${botId}`))
    folder = t("its Memory", "它的记忆文件夹");
  if (path === "a scratch folder" || path.includes(`/scratch/${botId}/`))
    folder = t("a scratch folder", "临时文件夹");
  return reach === "with no sandbox"
    ? t(
        `A command in ${folder}, with no sandbox. It can do all that your account can.`,
        `在${folder}中运行命令，没有沙箱，能做你的账户能做的任何事。`,
      )
    : t(
        `A command in ${folder}, in the sandbox, but with the network and this machine's services.`,
        `在${folder}中运行命令，有沙箱，但能访问网络和本机的服务。`,
      );
}

/** @param {HumanItem} item */
export function approvalParts(item) {
  const lasting = [BROWSING, SHARED, DESKTOP, SCREEN, CONNECTING, OPENING].some((kind) =>
    kind.test(item.subject ?? ""),
  );
  const allow = lasting
    ? t("Allow for this Session", "在本会话中允许")
    : t("Allow once", "允许一次");
  return [
    h("p", { class: "prose" }, describeWish(item.bot_id, item.subject ?? "")),
    h("pre", { dir: "ltr" }, h("code", {}, item.excerpt)),
    choices(
      decision(allow, () => decide(item.item_id, true), "primary"),
      decision(t("Deny", "拒绝"), () => decide(item.item_id, false)),
    ),
    terms(item.item_id),
  ];
}

/** @type {(itemId: string) => HTMLElement} */
const terms = component("approval-terms", (self, life, item_id) => {
  const approval = new Resource(life, () => call("approval.get", { item_id }));
  approval.watch(life, ({ data }) => {
    if (!data || self.firstChild) return;
    const [power, deadline] = [describePower(data), moment(data.expires_at)];
    const host = hostOf(data.power);
    /** @param {Remember} remember @param {string} label @param {string} covered */
    const way = (remember, label, covered) =>
      h(
        "div",
        { class: "row wrap" },
        decision(label, () => decide(item_id, true, remember)),
        h("span", { class: "muted small" }, covered),
      );
    const ways = h(
      "div",
      { class: "stack" },
      way(
        "exact",
        t("Always allow exactly this", "始终允许这一条"),
        t("Only with this very input.", "仅限完全相同的内容。"),
      ),
      way(
        "broad",
        host
          ? t("Always allow this site", "始终允许这个网站")
          : t("Always allow this kind", "始终允许这一类"),
        t(`${power}, whatever they do.`, `${power}，无论内容是什么。`),
      ),
      data.tool === "shell" && byPrefix(item_id, data.input),
      note(
        host
          ? t("You can remove a rule in the bot's profile.", "规则可在 Bot 的资料页中删除。")
          : t(
              "A rule holds while the bot has the same folders. You can remove it in the bot's profile.",
              "规则只在 Bot 的文件夹权限不变时有效，可在它的资料页中删除。",
            ),
      ),
    );
    fill(
      self,
      h("details", {}, h("summary", {}, t("Allow and remember…", "允许并记住…")), ways),
      note(t(`Expires: ${deadline}`, `过期时间：${deadline}`)),
    );
  });
});

/** @param {string} item_id @param {string} command */
function byPrefix(item_id, command) {
  const label = t("The first words of the command", "命令开头的几个词");
  const words = h("input", { "aria-label": label, ...VERBATIM });
  words.value = command.replace(TO_FOLDER, "").trim().split(/\s+/, 2).join(" ");
  const allow = () => decide(item_id, true, undefined, words.value);
  return h(
    "div",
    { class: "row wrap" },
    decision(t("Always allow commands that begin with", "始终允许这样开头的命令"), allow),
    words,
  );
}

/** @param {string} item_id @param {boolean} allow @param {Remember} [remember] @param {string} [prefix] */
async function decide(item_id, allow, remember, prefix) {
  try {
    await call("approval.decide", { item_id, allow, remember, prefix });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "conflict")) throw error;
    throw new Refusal("settled", tooLate(await call("approval.get", { item_id })));
  }
}

/** @param {Approval} approval */
function tooLate({ state }) {
  if (state === "allowed")
    return t("This was already allowed elsewhere.", "这个请求已在别处被允许。");
  if (state === "denied")
    return t("This was already denied elsewhere.", "这个请求已在别处被拒绝。");
  if (state === "cancelled") {
    return t(
      "The bot no longer waits for this, so nothing was run. Ask it to try again.",
      "Bot 已不再等待这个请求，因此没有执行。可以让它再试一次。",
    );
  }
  return t(
    "This request has expired, so nothing was run. Ask the bot to try again.",
    "这个请求已过期，因此没有执行。可以让 Bot 再试一次。",
  );
}
