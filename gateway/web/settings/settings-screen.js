import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("settings-screen", (self) => fill(self, topBar("settings")));
export default screen;
