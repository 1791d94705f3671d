import "./core/theme.js";
import { chosenLanguage, language } from "./core/language.js";
import { proof } from "./core/proof.js";
import { connect, on } from "./core/rpc.js";
import { forever } from "./core/value.js";
import { appShell } from "./shell/app-shell.js";

const chosenAtLoad = chosenLanguage.now;
chosenLanguage.watch(forever, (chosen) => chosen !== chosenAtLoad && location.reload());
on(forever, "backup.replaced", () => location.reload());
// Signing out, or in again, does so in every tab.
const proofAtLoad = proof.now;
proof.watch(forever, (now) => now !== proofAtLoad && location.reload());
document.documentElement.lang = language;
document.body.append(appShell());
connect();
