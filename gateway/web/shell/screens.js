/**
 * The screens, by the first part of their path. Each module's default export makes its element from
 * the rest of the path. A screen is made anew when the path changes, and follows the query itself.
 * @type {Record<string, () => Promise<{default: (props: {path: string[]}) => HTMLElement}>>}
 */
export const SCREENS = {
  channel: () => import("../chat/channel-screen.js"),
  search: () => import("../search/search-screen.js"),
  inbox: () => import("../activity/inbox-screen.js"),
  overview: () => import("../activity/overview-screen.js"),
  bot: () => import("../profile/profile-screen.js"),
  group: () => import("../profile/group-screen.js"),
  stories: () => import("../roleplay/stories-screen.js"),
  marketplace: () => import("../marketplace/marketplace-screen.js"),
  settings: () => import("../settings/settings-screen.js"),
  welcome: () => import("../welcome/welcome-screen.js"),
};
