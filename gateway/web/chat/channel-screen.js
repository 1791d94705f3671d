import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("channel-screen", (self) => fill(self, topBar("channel")));
export default screen;
