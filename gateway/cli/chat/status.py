"""The line above the prompt, which says what the bot is doing."""

from actors.records import BotActivity, Phase
from gateway.cli import pauses
from gateway.cli.output import counted
from harness.sessions.records import Role


def describe(name: str, activity: BotActivity | None, unsent: int) -> str:
    """`activity` is None while the host is away. The line is empty for a bot at rest."""
    if activity is None:
        waiting = f" {counted(unsent, 'message')} to send." if unsent else ""
        return f"The host is away. Reconnecting…{waiting}"
    parts = []
    if activity.paused:
        parts.append(f"{name} is paused: {pauses.reason(activity.paused)}")
    for session in activity.sessions:
        if session.role is Role.ORCHESTRATOR:
            doing = "thinking" if session.phase is Phase.THINKING else "working"
            parts.append(f"{name} is {doing}…")
    if running := sum(session.role is Role.ASSIGNMENT for session in activity.sessions):
        parts.append(f"{counted(running, 'Assignment')} running")
    return " · ".join(parts)
