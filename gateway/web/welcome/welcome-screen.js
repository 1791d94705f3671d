import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("welcome-screen", (self) => fill(self, topBar("welcome")));
export default screen;
