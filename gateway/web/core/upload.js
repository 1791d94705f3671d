/** @import { Attachment } from "../protocol.js" */
/** @import { Value } from "./value.js" */
import { authorization } from "./host.js";
import { t } from "./language.js";
import { Refusal } from "./rpc.js";

/** @typedef {{file: File, sent?: Value<number>, stop?: () => void}} Sending */

/**
 * Stores an attachment on the host.
 * @param {Sending & {key: string}} upload
 * @returns {Promise<Attachment>}
 */
export function put(upload) {
  const query = new URLSearchParams({ key: upload.key, name: upload.file.name || "file" });
  return putAt(`/files?${query}`, upload);
}

/**
 * `sent` follows the bytes, which `fetch` could not report, and `stop` is set to what gives up.
 * @param {string} url
 * @param {Sending} upload
 * @returns {Promise<any>}
 */
export function putAt(url, upload) {
  const { file, sent } = upload;
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const failed = t("The file could not be read or sent.", "文件无法读取或发送。");
    const giveUp = () => reject(new Refusal("offline", failed));
    let isStopped = false;
    upload.stop = () => {
      isStopped = true;
      request.abort();
      giveUp();
    };
    request.open("PUT", url);
    request.responseType = "json";
    request.upload.onprogress = (event) => sent?.set(event.loaded);
    request.onloadend = () => {
      const { code = "offline", message = failed } = request.response ?? {};
      if (request.status === 200) resolve(request.response);
      else reject(new Refusal(code, message));
    };
    authorization("PUT", url).then((value) => {
      if (isStopped) return;
      request.setRequestHeader("Authorization", value);
      request.send(file);
    }, giveUp);
  });
}
