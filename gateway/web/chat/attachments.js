/** The files of a message. The host calls a file a picture only if its bytes say so. */
/** @import { Attachment } from "../protocol.js" */
import { h, kept } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { t } from "../core/language.js";
import { downloadLink } from "../ui/download.js";
import { hostImage } from "../ui/host-image.js";
import { icon } from "../ui/icon.js";
import { openDialog } from "../ui/overlays.js";

/**
 * @param {Attachment[]} files
 * @param {{channel_id: string, message_id: string}} [place] Missing until the message is sent.
 */
export function attachments(files, place) {
  const shown = files.map((file) => {
    if (!place) return fileCard(file);
    const url = `/files/${encodeURIComponent(file.file_id)}?${new URLSearchParams(place)}`;
    return file.mime.startsWith("image/") ? picture(file, url) : fileCard(file, url);
  });
  return files.length > 0 && h("div", { class: "attachments row wrap" }, shown);
}

/** @param {Attachment} file @param {string} [url] */
function fileCard({ name, size }, url) {
  return h(
    url ? "a" : "span",
    { class: "file-card row", title: name, ...(url && downloadLink(url)) },
    icon(url ? "download" : "file"),
    h("span", { class: "clip" }, name),
    h("span", { class: "muted small" }, bytes(size)),
  );
}

/** @param {Attachment} file @param {string} url */
function picture(file, url) {
  const enlarge = () => [
    hostImage(url, { class: "enlarged", alt: file.name }),
    h("a", { class: "button", ...downloadLink(url) }, t("Download", "下载")),
  ];
  const onclick = () => openDialog(file.name, enlarge, { wide: true });
  const onerror = () => opener.replaceWith(fileCard(file, url));
  const image = hostImage(url, { alt: file.name, onerror });
  /** @type {HTMLElement} */
  const opener = h("button", { type: "button", class: "picture", onclick }, image);
  return kept(opener, url, file.name);
}
