import { component } from "../core/dom.js";

/** @type {(props: {item: import("../protocol.js").HumanItem}) => HTMLElement} */
export const needCard = component("need-card", () => {});
