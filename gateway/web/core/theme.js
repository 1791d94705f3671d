import { forever, preference } from "./value.js";

/** `light`, `dark`, or empty to follow the system. */
export const theme = preference("theme", "");

theme.watch(forever, (name) => {
  document.documentElement.dataset.theme = name;
});
