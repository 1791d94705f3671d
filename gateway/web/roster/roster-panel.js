import { component } from "../core/dom.js";

/** @type {(props: void) => HTMLElement} */
export const rosterPanel = component("roster-panel", () => {});
