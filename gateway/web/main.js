import "./core/theme.js";
import { chosenLanguage, language } from "./core/language.js";
import { link, on, reloadFromHost } from "./core/rpc.js";
import { signIns } from "./core/sign-in.js";
import { forever } from "./core/value.js";
import { appShell } from "./shell/app-shell.js";

const chosenAtLoad = chosenLanguage.now;
chosenLanguage.watch(forever, (chosen) => chosen !== chosenAtLoad && reloadFromHost());
on(forever, "backup.replaced", () => location.reload());
// Signing out, or in again, does so in every tab.
signIns.onmessage = ({ data }) => {
  if (data !== "renewed" || link.now === "signed-out") location.reload();
};
document.documentElement.lang = language;
document.body.append(appShell());
