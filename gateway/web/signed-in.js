import { proof } from "./core/proof.js";

proof.set(document.body.dataset.proof || proof.now);
location.replace("/");
