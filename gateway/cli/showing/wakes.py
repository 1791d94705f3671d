"""Whom a message to a group will wake, and what to say if it woke nobody."""

from collections.abc import Sequence

from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.terminal.output import are, counted, listed, when
from gateway.client import Client
from harness.bots.records import Contact
from harness.messaging.records import ChannelKind, Sent


def recipients(bots: Sequence[Contact]) -> str:
    names = sorted(f"{bot.name} (paused)" if bot.paused else bot.name for bot in bots)
    return f"{counted(len(bots), 'bot')}: {listed(names, 50)}" if bots else "no bots"


async def why_none(
    client: Client, view: ChannelView, sent: Sent, how_to_mention: str
) -> str | None:
    """None if the message woke a bot, as it always does in a DM."""
    if view.kind is not ChannelKind.GROUP:
        return None
    bots = (await client.why(sent.message_id, view.channel_id)).bots
    if not bots:
        return f"Nobody was woken, because {view.title} has no bots."
    active = [bot for bot in bots if not bot.paused]
    if any(bot.woke_at is not None for bot in active):
        return None
    sentences = ["Nobody was woken."]
    if paused := [bot.name for bot in bots if bot.paused]:
        sentences.append(f"{are(paused)} paused.")
    if due := {bot.name: bot.due_at for bot in active if bot.due_at}:
        sentences.append(f"{listed(due)} will get it in a digest by {when(max(due.values()))}.")
    if quiet := [bot.name for bot in active if bot.name not in due]:
        sentences.append(f"It takes a mention to wake {listed(quiet)} here.")
    return " ".join([*sentences, f"For an answer now, {how_to_mention}."])
