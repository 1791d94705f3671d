import { component } from "../core/dom.js";

/** @type {(props: {channelId: string}) => HTMLElement} */
export const channelSidebar = component("channel-sidebar", () => {});
