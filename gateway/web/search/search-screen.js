import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("search-screen", (self) => fill(self, topBar("search")));
export default screen;
