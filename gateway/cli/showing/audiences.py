"""Guests and members in words. Strangers choose a conversation's name, so it comes last."""

from gateway.cli.terminal.output import excerpt
from harness.audiences.records import Access, Via

LEVELS = "guest: chat only. member: also its folders, shell and MCP servers. home: all, as you."


def whose(via: Via) -> str:
    return f"a {via.access} on {via.platform.title()}, “{excerpt(via.conversation, 40)}”"


def on_account(via: Via) -> str:
    return f"on account of {whose(via)}"


def after_change(was: Access | None, now: Access) -> list[str]:
    """What the new access means, and what became of the old."""
    lines = [f"Access: {now}. {now.meaning}"]
    if was is Access.HOME and now is not Access.HOME:
        lines.append(
            "It now has a Session of its own. What was said there stays in yours until "
            "`botharness bot reset BOT`."
        )
    elif was and not now.covers(was):
        lines.append(
            "It starts afresh, without its notes. Any Assignments of it are stopped, and its "
            "reminders paused."
        )
    return lines
