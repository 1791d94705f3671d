import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("overview-screen", (self) => fill(self, topBar("overview")));
export default screen;
