/** Branches and their commits. */
/** @import { MemoryBranch } from "../../protocol.js" */
/** @import { Memory } from "./memory-tab.js" */

import { component, fill, h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages, Resource } from "../../core/resource.js";
import { go } from "../../core/route.js";
import { call } from "../../core/rpc.js";
import { button } from "../../ui/controls.js";
import { liveList } from "../../ui/live-list.js";
import { setOptions } from "../../ui/long-select.js";
import { confirm } from "../../ui/overlays.js";
import { empty, shown } from "../../ui/states.js";
import { dotted, note, tag } from "../../ui/text.js";
import { asked, at, detailHead } from "../location.js";
import { entry } from "../parts.js";
import { restoreMemory } from "./checkpoints.js";
import { diffView } from "./diff.js";
import { shortened } from "./file-tree.js";
import { graph, junctions } from "./graph.js";
import { polled } from "./polling.js";

/** @type {(memory: Memory) => HTMLElement} */
export const history = component("memory-history", (self, life, { botId: bot_id }) => {
  const [revision, path] = [asked("revision"), asked("file")];
  const here = { view: "history", revision, file: path };
  const branches = polled(
    life,
    new Resource(life, () => call("memory.branches", { bot_id }), ["memory"]),
  );
  const pages = new Pages(
    life,
    (cursor) =>
      call("memory.history", {
        bot_id,
        revision,
        path,
        all_branches: !revision,
        cursor,
        limit: 30,
      }),
    ["memory"],
  );
  const onchange = () => go(at({ ...here, revision: picker.value }));
  const picker = h("select", { class: "grow", "aria-label": t("Branch", "分支"), onchange });
  branches.watch(life, ({ data }) => {
    setOptions(picker, [
      ["", t("All branches", "所有分支")],
      ...(data?.branches ?? []).map((each) => [each.name, branchName(each)]),
    ]);
    picker.value = revision ?? "";
  });
  const list = liveList(life, polled(life, pages), {
    label: t("Commits", "提交"),
    follows: [branches],
    rows(all) {
      const commits = all.flatMap((page) => page.commits);
      // One file's commits are not each other's parents.
      const lines = path ? [] : junctions(commits);
      return commits.map((each, index) => ({
        ...each,
        junction: lines.at(index),
        tips: branches.now.data?.branches.filter((branch) => branch.commit === each.commit) ?? [],
      }));
    },
    keyOf: (each) => each.commit,
    build: ({ commit, message, author, at: when, parents, tips, junction }) =>
      entry({
        lead: junction && graph(junction),
        href: at({ ...here, commit }),
        title: message.split("\n")[0] || shortened(commit),
        lines: [
          dotted(author, moment(when), parents.length > 1 && t("Merge", "合并")),
          tips.length > 0 &&
            h(
              "div",
              { class: "row wrap tips" },
              tips.map((tip) => tag(tip.name, tip.current ? "accent" : undefined)),
            ),
        ],
      }),
    none: empty(t("There is no commit yet.", "还没有提交。")),
  });
  const browse = revision && button(t("See its files", "查看文件"), () => go(at({ revision })));
  fill(
    self,
    path && detailHead({ file: path }, path),
    h("div", { class: "row" }, picker, browse),
    list,
  );
});

/** @param {MemoryBranch} branch */
function branchName({ name, current: isCurrent, remote }) {
  return dotted(name, isCurrent && t("current", "当前"), remote && t("on the remote", "远程"));
}

/** @type {(memory: Memory) => HTMLElement} */
export const commitView = component("memory-commit", (self, life, { botId: bot_id }) => {
  self.classList.add("roomy");
  const [revision, path] = [asked("commit") ?? "", asked("file")];
  const read = new Resource(life, async () => ({
    commit: (await call("memory.history", { bot_id, revision, limit: 1 })).commits[0],
    diff: await call("memory.diff", { bot_id, revision, path }),
  }));
  const restore = () =>
    confirm(
      t("Restore the files of this commit?", "恢复到这次提交时的文件？"),
      t(
        "All files go back to how they were then, as a new commit. A checkpoint is taken first, so you can undo this.",
        "所有文件会回到当时的状态，并记为一次新的提交。恢复前会先创建检查点，因此可以撤销。",
      ),
      t("Restore", "恢复"),
      () => restoreMemory({ bot_id, commit: revision }),
    );
  const head = detailHead(
    { view: "history", revision: asked("revision"), file: path },
    t("Commit", "提交"),
    button(t("See its files", "查看文件"), () => go(at({ revision }))),
    button(t("Restore", "恢复"), restore),
  );
  const body = shown(life, read, ({ commit, diff }) => [
    h(
      "div",
      {},
      h("p", { class: "prose", dir: "auto" }, commit.message),
      note(dotted(commit.author, moment(commit.at), shortened(commit.commit))),
    ),
    diff.change_count ? diffView(diff) : empty(t("It changed no file.", "它没有改动任何文件。")),
  ]);
  fill(self, head, body);
});
