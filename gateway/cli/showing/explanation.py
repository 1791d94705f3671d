"""What became of a message, as `why` and a chat's /why tell it."""

from gateway.cli.invocation import Invocation
from gateway.cli.showing.audiences import whose
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import excerpt, when
from gateway.client import Client
from harness import times
from harness.bot_inbox.records import Why
from harness.errors import Refusal
from harness.messaging.records import AuthorKind


async def of_your_last(client: Client, channel: str | None) -> Why:
    hits = (await client.search(channel=channel, author_kind=AuthorKind.HUMAN, limit=1)).hits
    if not hits:
        where = " there" if channel else ""
        raise Refusal(
            "no-message", f"You have not written{where} yet, so there is none to explain."
        )
    return await client.why(hits[0].message.message_id, hits[0].channel_id)


def describe(cli: Invocation, names: Names, why: Why) -> str:
    message = why.message
    sent = when(message.sent_at, times.zone(why.time_zone))
    heading = (
        f"{names.speaker(message)} in {names.channel(why.channel_id)}, "
        f"{sent} ({message.message_id}): {excerpt(message.text, 200)}"
    )
    verdicts = [
        f"{bot.name}{f' for {whose(bot.via)}' if bot.via else ''}: {cli.adapt(bot.verdict)}"
        for bot in why.bots
    ]
    return "\n\n".join([heading, *(verdicts or ["No bot was there to get it."])])
