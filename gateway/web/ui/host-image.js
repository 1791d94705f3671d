/** A picture that the host has. A script fetches it, so that its address holds no credentials. */
import { h, kept } from "../core/dom.js";
import { hostFetch } from "../core/host.js";
import { untilOnline } from "../core/rpc.js";

const REMEMBERED = 200;
const NEAR = "1200px";

/** By path, the least recently wanted first. @type {Map<string, {loaded: Promise<string>, url?: string}>} */
const pictures = new Map();

/** It is fetched once it is nearly in view. @param {string} path @param {Record<string, any>} props */
export function hostImage(path, props) {
  const image = kept(h("img", props), path);
  const url = pictures.has(path) && wanted(path).url;
  if (url) {
    image.src = url;
    return image;
  }
  // Browsers that lack `scrollMargin` wait until it is in view.
  const margins = { rootMargin: NEAR, scrollMargin: NEAR };
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    wanted(path).loaded.then(
      (loaded) => image.setAttribute("src", loaded),
      () => image.dispatchEvent(new Event("error")),
    );
  }, margins);
  watcher.observe(image);
  return image;
}

/** @param {string} path */
function wanted(path) {
  const picture = pictures.get(path) ?? { loaded: load(path) };
  pictures.delete(path);
  pictures.set(path, picture);
  picture.loaded.then(
    (url) => Object.assign(picture, { url }),
    () => pictures.delete(path),
  );
  if (pictures.size > REMEMBERED) {
    const [[oldest, { url }]] = pictures;
    pictures.delete(oldest);
    if (url) URL.revokeObjectURL(url); // Where it is on show, it stays.
  }
  return picture;
}

/** @param {string} path */
async function load(path) {
  await untilOnline();
  const response = await hostFetch(path);
  const blob = await response.blob();
  // Opened in a tab of its own, a document would have this page's origin.
  if (!response.ok || !/^image\/\w+$/.test(blob.type)) throw new Error(`No picture at ${path}.`);
  return URL.createObjectURL(blob);
}
