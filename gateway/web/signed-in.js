import { signIn } from "./core/host.js";
import { signIns } from "./core/sign-in.js";

const { key } = document.body.dataset;
if (key) {
  await signIn(key).catch(() => {}); // The next page then says that it is signed out.
  signIns.postMessage("in");
}
location.replace("/");
