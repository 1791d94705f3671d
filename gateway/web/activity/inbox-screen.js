import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("inbox-screen", (self) => fill(self, topBar("inbox")));
export default screen;
