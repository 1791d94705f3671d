/** The other computers that Assignments work on, and which bots have each. */
/** @import { Machine, MachineGrant } from "../protocol.js" */
import { botName } from "../chat/names.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { Resource } from "../core/resource.js";
import { call } from "../core/rpc.js";
import { commandLine } from "../profile/command-line.js";
import { button, iconButton } from "../ui/controls.js";
import { liveList } from "../ui/live-list.js";
import { confirm } from "../ui/overlays.js";
import { section } from "../ui/page.js";
import { rowTest, testOutcome } from "../ui/row-test.js";
import { empty } from "../ui/states.js";
import { note, tag } from "../ui/text.js";
import { toast } from "../ui/toast.js";
import { openGrant, openMachine } from "./machine-forms.js";

/** @param {AbortSignal} life */
export function machinesTab(life) {
  const found = new Resource(life, () => call("machine.list", {}), ["machines", "bots"]);
  return section(
    t("Machines", "机器"),
    t(
      "Other computers for a bot's Assignments. Their files and commands are there, and your keys stay here.",
      "让 Bot 的任务在其他计算机上运行。文件和命令在那边，你的密钥留在这里。",
    ),
    liveList(life, found, {
      label: t("Machines", "机器"),
      look: "stack",
      rows: ({ machines, grants }) =>
        machines.map((machine) => ({
          machine,
          grants: grants.filter((each) => each.machine_id === machine.machine_id),
        })),
      keyOf: ({ machine }) => machine.machine_id,
      build: machineCard,
      none: empty(t("No Machines yet", "还没有机器")),
    }),
    h(
      "div",
      {},
      button(t("Add a Machine", "添加机器"), () => openMachine(), { class: "primary" }),
    ),
  );
}

/** @param {{machine: Machine, grants: MachineGrant[]}} row */
function machineCard({ machine, grants }) {
  const { name, purpose, limit, restored } = machine;
  const test = rowTest(async () => {
    const { system, no_sandbox } = await call("machine.test", { name, confirm: restored });
    const asks = t(
      `It has no sandbox, so each command there asks for approval. ${no_sandbox}`,
      `它没有沙箱，因此每条命令都需要批准。${no_sandbox}`,
    );
    const works = t(`${name} works: ${system}.`, `${name} 连接正常：${system}。`);
    return [h("p", { class: "prose", role: "status" }, works), no_sandbox && note(asks)];
  });
  const remove = () =>
    confirm(
      t(`Remove ${name}?`, `删除 ${name}？`),
      t(
        "The Assignments there stop, and their scratch folders are deleted.",
        "那里的任务会停止，它们的临时文件夹也会删除。",
      ),
      t("Remove", "删除"),
      async () => {
        const { not_cleared } = await call("machine.remove", { name });
        const left = t("What the host made there may be left.", "主机在那里创建的内容可能还在。");
        if (not_cleared) toast(`${left} ${not_cleared}`, "bad");
      },
    );
  const testing = restored ? t("Open and test", "启用并测试") : t("Test", "测试");
  return h(
    "li",
    { class: "card stack" },
    h(
      "div",
      { class: "row wrap" },
      h(
        "div",
        { class: "row grow" },
        h("h3", {}, name),
        restored && tag(t("Closed since the restore", "恢复备份后已停用")),
      ),
      button(testing, test, { "aria-label": `${testing} ${name}` }),
      button(t("Edit", "编辑"), () => openMachine(machine), {
        "aria-label": t(`Edit ${name}`, `编辑 ${name}`),
        disabled: restored,
      }),
      iconButton("trash", t(`Remove ${name}`, `删除 ${name}`), remove),
    ),
    purpose && h("p", { dir: "auto" }, purpose),
    h("p", { class: "muted prose" }, h("code", {}, whatItStarts(machine))),
    note(t(`Assignments at once: up to ${limit}.`, `最多同时运行 ${limit} 个任务。`)),
    testOutcome(),
    grants.length > 0 &&
      h(
        "ul",
        { class: "list", "aria-label": t(`Bots that have ${name}`, `可以使用 ${name} 的 Bot`) },
        grants.map((grant) => grantRow(name, grant)),
      ),
    h(
      "div",
      {},
      button(t("Grant to a bot", "授权给 Bot"), () => openGrant(name), {
        "aria-label": t(`Grant to a bot: ${name}`, `授权给 Bot：${name}`),
      }),
    ),
  );
}

/** @param {string} name @param {MachineGrant} grant */
function grantRow(name, grant) {
  const { bot_id, folders } = grant;
  const who = botName(bot_id);
  const taking = t(`Take ${name} from ${who}`, `收回 ${who} 的 ${name}`);
  const revoke = () =>
    confirm(
      `${taking}${t("?", "？")}`,
      t(
        "Its Assignments there stop at once, and for good.",
        "它在那里的任务会立即停止，且无法继续。",
      ),
      t("Take it away", "收回"),
      () => call("machine.revoke", { bot_id, name }),
    );
  return h(
    "li",
    { class: "row wrap" },
    h(
      "div",
      { class: "grow" },
      h("strong", { dir: "auto" }, who),
      note(folders.join(", ") || t("Scratch folders and clones only", "仅限临时文件夹和克隆")),
    ),
    button(t("Folders", "文件夹"), () => openGrant(name, grant), {
      "aria-label": t(`Folders of ${who} on ${name}`, `${who} 在 ${name} 上的文件夹`),
    }),
    iconButton("trash", taking, revoke),
  );
}

/** With all that decides which program the host starts. @param {Machine} machine */
function whatItStarts({ command = [], ssh, container, kubernetes }) {
  /** @param {(string | null | undefined)[]} words */
  const line = (...words) => words.filter(Boolean).join(" ");
  if (ssh) return line("ssh", ssh.config && `-F ${ssh.config}`, ssh.destination, ssh.program);
  if (container) return line(container.engine, "run", container.image);
  if (!kubernetes) return commandLine(command);
  const { kubectl, kubeconfig, context, namespace, image } = kubernetes;
  return line(kubectl, kubeconfig, context, namespace, image);
}
