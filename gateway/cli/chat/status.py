"""The line above the prompt, which says what the bots are doing and what waits for the user."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from actors.monitoring.records import BotActivity, Phase
from gateway.cli.chat.conversation import OpenChat
from gateway.cli.showing import pauses
from gateway.cli.terminal.output import are, counted
from harness.audiences.records import HOME
from harness.human_inbox.records import HumanItem
from harness.ids import BotId
from harness.sessions.records import Role


def away(unsent: int) -> str:
    waiting = f" {counted(unsent, 'message')} to send." if unsent else ""
    return f"The host is away. Reconnecting…{waiting}"


def describe(
    chat: OpenChat, activity: Mapping[BotId, BotActivity], needs: Sequence[HumanItem]
) -> str:
    """The line is empty when all are at rest."""
    doing: dict[str, list[str]] = defaultdict(list)
    running = 0
    for bot in chat.view.bots:
        if its := activity.get(bot.bot_id):
            running += sum(
                session.role is Role.ASSIGNMENT and session.audience_id == HOME
                for session in its.sessions
            )
            if state := _state(its):
                doing[state].append(bot.name)
    parts = [f"{are(names)} {state}" for state, names in doing.items()]
    if running:
        parts.append(f"{counted(running, 'Assignment')} running")
    kinds = [item.kind for item in needs]
    if "loop-paused" in kinds:
        parts.append("The bots' chain of messages reached its limit; /continue lets it go on")
    if others := sum(kind not in ("loop-paused", "bot-paused") for kind in kinds):
        parts.append(f"{counted(others, 'item')} for you in `{chat.cli.command('inbox')}`")
    return " · ".join(parts)


def _state(activity: BotActivity) -> str | None:
    if activity.paused:
        return pauses.state(activity.paused)
    for session in activity.sessions:
        if session.is_main:
            return "thinking…" if session.phase is Phase.THINKING else "working…"
    return None
