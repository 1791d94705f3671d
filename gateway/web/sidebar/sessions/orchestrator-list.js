import { moment } from "../../core/format.js";
import { t } from "../../core/language.js";
import { Pages } from "../../core/resource.js";
import { call } from "../../core/rpc.js";
import { activityOf } from "../../core/team.js";
import { liveList } from "../../ui/live-list.js";
import { tag } from "../../ui/text.js";
import { at } from "../location.js";
import { entry } from "../parts.js";
import { sessionState } from "./session-state.js";

/** The Orchestrator Sessions of one audience. @param {AbortSignal} life @param {string} bot_id @param {string} audience_id */
export function orchestratorList(life, bot_id, audience_id) {
  const own = new Pages(
    life,
    (cursor) =>
      call("session.list", { bot_id, audience_id, role: "orchestrator", cursor, limit: 3 }),
    ["bots", "providers"],
  );
  return liveList(life, own, {
    label: t("Orchestrator", "主会话"),
    follows: [activityOf(bot_id)],
    rows: (all) =>
      all
        .flatMap((page) => page.sessions)
        .map((session) => ({ session, state: sessionState(session) })),
    keyOf: ({ session }) => session.session_id,
    build: ({ session, state }) =>
      entry({
        href: at({ session: session.session_id }),
        title: session.retired
          ? t("Before a reset", "重置之前")
          : t("Talking and deciding", "对话与决策"),
        tags: tag(...state),
        lines: [t(`Started: ${moment(session.created_at)}`, `始于 ${moment(session.created_at)}`)],
      }),
  });
}
