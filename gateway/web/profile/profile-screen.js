import { component, fill } from "../core/dom.js";
import { topBar } from "../ui/page.js";

/** @type {(props: {path: string[]}) => HTMLElement} */
const screen = component("profile-screen", (self) => fill(self, topBar("profile")));
export default screen;
