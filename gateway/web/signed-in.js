import { keepKey, signIns } from "./core/sign-in.js";

const { key } = document.body.dataset;
if (key) {
  await keepKey(key);
  signIns.postMessage("in");
}
location.replace("/");
