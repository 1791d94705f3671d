/** Files on their way to the host, and the tray that shows them in the composer. */
/** @import { Attachment } from "../protocol.js" */
/** @import { Desk, Upload } from "./composition.js" */
import { component, fill, h, reconcile } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { t } from "../core/language.js";
import { put } from "../core/upload.js";
import { Value } from "../core/value.js";
import { button, iconButton } from "../ui/controls.js";
import { explain } from "../ui/errors.js";
import { icon } from "../ui/icon.js";
import { toast } from "../ui/toast.js";
import { randomId } from "./unsent.js";

const MAX_FILES = 10;
const MAX_BYTES = 2 ** 30;

/** @param {Desk} desk @param {Iterable<File>} files */
export function attach(desk, files) {
  for (const file of files) {
    if (desk.written.now.files.length + desk.uploads.now.length >= MAX_FILES) {
      toast(t("A message can have 10 files at most.", "一条消息最多带 10 个文件。"), "bad");
      return;
    }
    if (file.size > MAX_BYTES) {
      toast(t(`${file.name} is larger than 1 GB.`, `${file.name} 超过了 1 GB。`), "bad");
      continue;
    }
    const upload = { key: randomId(), file, sent: new Value(0) };
    desk.uploads.set([...desk.uploads.now, upload]);
    carry(desk, upload);
  }
}

/** Each try has the same key, so the host stores the file once. @param {Desk} desk @param {Upload} upload */
async function carry(desk, upload) {
  /** @param {string} [problem] */
  const mark = (problem) => {
    upload.problem = problem;
    desk.uploads.set([...desk.uploads.now]);
  };
  mark();
  try {
    const stored = await put(upload);
    desk.change({ files: [...desk.written.now.files, stored] });
    drop(desk, upload);
  } catch (error) {
    mark(explain(error));
  }
}

/** @param {Desk} desk @param {Upload} upload */
function drop(desk, upload) {
  upload.stop?.();
  desk.uploads.set(desk.uploads.now.filter((each) => each !== upload));
}

/** @type {(upload: Upload) => HTMLElement} */
const progress = component("upload-progress", (self, life, { file, sent }) => {
  const label = t(`Uploading ${file.name}`, `正在上传 ${file.name}`);
  const bar = h("progress", { max: file.size || 1, "aria-label": label });
  sent.watch(life, (value) => Object.assign(bar, { value }));
  fill(self, bar);
});

/** @param {string} name @param {() => void} remove @param {(HTMLElement | false)[]} state */
function card(name, remove, ...state) {
  const close = iconButton("close", t(`Remove ${name}`, `移除 ${name}`), remove);
  const named = h("span", { class: "clip", title: name }, name);
  return h("li", { class: "file-card row" }, icon("file"), named, state, close);
}

/** @param {AbortSignal} life @param {Desk} desk */
export function uploadTray(life, desk) {
  const tray = h("ul", { class: "tray row wrap", "aria-label": t("Attachments", "附件") });

  /** @param {Attachment} file */
  const stored = ({ file_id, name, size }) => {
    const others = () => desk.written.now.files.filter((each) => each.file_id !== file_id);
    const sized = h("span", { class: "muted small" }, bytes(size));
    return card(name, () => desk.change({ files: others() }), sized);
  };
  /** @param {Upload} upload */
  const underWay = (upload) => {
    const state = upload.problem
      ? [
          h("span", { class: "failed small", role: "alert" }, upload.problem),
          button(t("Try again", "重试"), () => carry(desk, upload), { class: "quiet" }),
        ]
      : [progress(upload)];
    return card(upload.file.name, () => drop(desk, upload), ...state);
  };
  const render = () => {
    const all = [...desk.written.now.files, ...desk.uploads.now];
    tray.hidden = !all.length;
    reconcile(
      tray,
      all,
      (each) => ("key" in each ? each.key : each.file_id),
      (each) => ("key" in each ? underWay(each) : stored(each)),
    );
  };
  for (const source of [desk.written, desk.uploads]) source.watch(life, render);
  return tray;
}
