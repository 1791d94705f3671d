/** The files of a message. The host calls a file a picture only if its bytes say so. */
/** @import { Attachment } from "../protocol.js" */
import { h, kept } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { t } from "../core/language.js";
import { hostUrl } from "../core/proof.js";
import { icon } from "../ui/icon.js";
import { openDialog } from "../ui/overlays.js";

/**
 * @param {Attachment[]} files
 * @param {{channel_id: string, message_id: string}} [place] Missing until the message is sent.
 */
export function attachments(files, place) {
  const shown = files.map((file) => {
    if (!place) return fileCard(file);
    const url = hostUrl(`/files/${encodeURIComponent(file.file_id)}?${new URLSearchParams(place)}`);
    return file.mime.startsWith("image/") ? picture(file, url) : fileCard(file, url);
  });
  return files.length > 0 && h("div", { class: "attachments row wrap" }, shown);
}

/** @param {Attachment} file @param {string} [url] */
function fileCard({ name, size }, url) {
  return h(
    url ? "a" : "span",
    { class: "file-card row", href: url, download: url && name, title: name },
    icon(url ? "download" : "file"),
    h("span", { class: "clip" }, name),
    h("span", { class: "muted small" }, bytes(size)),
  );
}

/** @param {Attachment} file @param {string} url */
function picture(file, url) {
  const enlarge = () => [
    h("img", { class: "enlarged", src: url, alt: file.name }),
    h("a", { class: "button", href: url, download: file.name }, t("Download", "下载")),
  ];
  const onclick = () => openDialog(file.name, enlarge, { wide: true });
  const onerror = () => opener.replaceWith(fileCard(file, url));
  const image = h("img", { loading: "lazy", src: url, alt: file.name, onerror });
  /** @type {HTMLElement} */
  const opener = h("button", { type: "button", class: "picture", onclick }, image);
  return kept(opener, url, file.name);
}
