/** Adding or changing a Machine, and granting one. */
/** @import { Machine, MachineGrant } from "../protocol.js" */
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { call } from "../core/rpc.js";
import { bots } from "../core/team.js";
import { commandLine, wordsOf } from "../profile/command-line.js";
import { field, select } from "../ui/controls.js";
import { openForm } from "../ui/overlays.js";
import { VERBATIM } from "../ui/typing.js";

/** @typedef {[key: string, label: string, props: Record<string, any>]} Setting */

const NUMBER = { type: "number", min: 0, step: "any" };
/** @type {Setting} */
const IMAGE = ["image", t("Image", "镜像"), { required: true, placeholder: "botharness-worker" }];
const CPUS = t("Processors for each Assignment", "每个任务的处理器数");
const MEMORY = t("Memory for each Assignment, in MB", "每个任务的内存（MB）");

/** A field that is left empty has the host's default. @type {Record<string, [string, Setting[]]>} */
const KINDS = {
  ssh: [
    t("An SSH account", "SSH 账户"),
    [
      [
        "destination",
        t("Destination", "目标"),
        { required: true, placeholder: "me@build.example" },
      ],
      ["program", t("The program there", "那里的程序"), { placeholder: "botharness" }],
      ["root", t("Where its folders go", "存放任务文件夹的位置"), {}],
    ],
  ],
  container: [
    t("Containers", "容器"),
    [
      IMAGE,
      ["engine", t("Engine", "引擎"), { placeholder: "docker" }],
      ["cpus", CPUS, { ...NUMBER, placeholder: 2 }],
      ["memory_mb", MEMORY, { ...NUMBER, placeholder: 4096 }],
    ],
  ],
  kubernetes: [
    "Kubernetes",
    [
      IMAGE,
      ["namespace", t("Namespace", "命名空间"), { placeholder: "botharness-workers" }],
      ["context", t("Context of kubectl", "kubectl 上下文"), {}],
      ["cpus", CPUS, { ...NUMBER, placeholder: 0.5 }],
      ["memory_mb", MEMORY, { ...NUMBER, placeholder: 2048 }],
    ],
  ],
  command: [
    t("Another command", "其他命令"),
    [["line", t("A command that starts a worker", "启动 worker 的命令"), { required: true }]],
  ],
};

/** What the form has no field for stays as it was. @param {Machine} [old] */
export function openMachine(old) {
  /** @type {Record<string, any>} */
  const before = { ...old, command: old?.command?.length && { line: commandLine(old.command) } };
  const name = h("input", { ...VERBATIM, required: true, maxlength: 40, value: old?.name });
  const purpose = h("input", { value: old?.purpose, maxlength: 500, autocomplete: "off" });
  const limit = h("input", { ...NUMBER, required: true, min: 1, step: 1, value: old?.limit ?? 8 });
  const parts = Object.entries(KINDS).map(([key, [, settings]]) => ({
    key,
    ...fieldsOf(settings, before[key] || {}),
  }));
  const onchange = () => {
    for (const { key, element } of parts) element.hidden = element.disabled = key !== kind.value;
  };
  const kind = select(
    Object.entries(KINDS).map(([key, [label]]) => [key, label]),
    Object.keys(KINDS).find((key) => before[key]) ?? "ssh",
    { onchange },
  );
  name.disabled = kind.disabled = !!old;
  onchange();
  const action = () => {
    const target = parts.find(({ key }) => key === kind.value)?.read();
    return call("machine.add", {
      name: name.value.trim(),
      [kind.value]: kind.value === "command" ? wordsOf(target?.line ?? "") : target,
      purpose: purpose.value.trim(),
      limit: limit.valueAsNumber,
      replace: !!old,
    });
  };
  openForm(
    old
      ? { title: t(`Edit ${old.name}`, `编辑 ${old.name}`), submit: t("Save", "保存"), action }
      : { title: t("Add a Machine", "添加机器"), submit: t("Add", "添加"), action },
    field(
      t("Name", "名称"),
      name,
      t("Small letters, digits and dashes.", "小写字母、数字和短横线。"),
    ),
    field(
      t("Kind", "类型"),
      kind,
      t("It needs the same release of BotHarness.", "那里需要安装相同版本的 BotHarness。"),
    ),
    parts.map(({ element }) => element),
    field(
      t("What it is for", "用途"),
      purpose,
      t("Optional. The bot reads this.", "选填，Bot 会读到这段话。"),
    ),
    field(t("Assignments at once", "同时运行的任务数"), limit),
  );
}

/** @param {Setting[]} settings @param {Record<string, any>} before */
function fieldsOf(settings, before) {
  const inputs = settings.map(([key, label, props]) => ({
    key,
    label,
    input: h("input", { ...VERBATIM, ...props, value: before[key] }),
  }));
  const read = () => {
    const target = { ...before };
    for (const { key, input } of inputs) {
      const typed = input.type === "number" ? input.valueAsNumber : input.value.trim();
      target[key] = typed || undefined;
    }
    return target;
  };
  const fields = inputs.map(({ label, input }) => field(label, input));
  return { element: h("fieldset", { class: "stack" }, fields), read };
}

/** @param {string} name @param {MachineGrant} [old] */
export function openGrant(name, old) {
  const bot = select(
    (bots.now.data ?? []).map((each) => [each.bot_id, each.name]),
    old?.bot_id,
    { required: true, disabled: !!old },
  );
  const folders = h("textarea", { ...VERBATIM, rows: 3 }, old?.folders.join("\n"));
  const action = () =>
    call("machine.grant", {
      bot_id: bot.value,
      name,
      folders: folders.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    });
  openForm(
    { title: t(`Grant ${name}`, `授权 ${name}`), submit: t("Grant", "授权"), action },
    field("Bot", bot),
    field(
      t("Folders there that it may change", "它可以修改的文件夹"),
      folders,
      t(
        "Optional: whole paths, one on each line. It always has scratch folders and clones.",
        "选填：完整路径，每行一个。它始终可以使用临时文件夹和克隆。",
      ),
    ),
  );
}
