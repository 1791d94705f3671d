"""Waiting for all that a message brings about."""

from msgspec import Struct, structs

from gateway.cli import pauses
from gateway.cli.invocation import Invocation
from gateway.cli.output import remark, say
from gateway.client import Client
from gateway.protocol import ChannelMessage
from harness.errors import Refusal
from harness.ids import MessageId
from harness.messaging.records import AuthorKind, Message, Sent
from harness.oversight.records import Progress

DEFAULT_SECONDS = 600


class Answered(Struct, frozen=True):
    message_id: MessageId
    revision: int
    progress: Progress
    replies: list[Message]
    notices: list[Message]


async def show(
    cli: Invocation, client: Client, bot: str, sent: Sent, seconds: float = DEFAULT_SECONDS
) -> None:
    """Print the replies, with notices on standard error. Refuses if the work did not succeed."""
    waited = await client.wait(bot, sent.message_id, seconds=seconds)
    answered = Answered(sent.message_id, sent.revision, waited.progress, [], [])
    for message in await _between(client, bot, sent.revision, waited.revision):
        if message.author.kind is AuthorKind.SYSTEM:
            answered.notices.append(message)
            remark(f"Host notice: {message.text}")
        elif message.author.kind is AuthorKind.BOT:
            answered.replies.append(message)
            if not cli.json:
                say(message.text)
    if failure := await _failure(cli, client, bot, answered):
        raise Refusal(*failure, **structs.asdict(answered))
    if not answered.replies:
        remark(f"{bot} read the message and sent no reply.")
    cli.show(answered)


async def _between(client: Client, channel: str, after: int, last: int) -> list[Message]:
    messages: list[Message] = []
    if after < last:
        async with client.subscribe(channel, after_revision=after) as events:
            async for event in events:
                if isinstance(event, ChannelMessage):
                    messages.append(event.message)
                    if event.message.revision == last:
                        break
    return messages


async def _failure(
    cli: Invocation, client: Client, name: str, answered: Answered
) -> tuple[str, str] | None:
    """A code and a sentence."""
    if answered.progress is Progress.DONE and (answered.replies or not answered.notices):
        return None
    if answered.progress is Progress.WORKING:
        history = cli.command("history", name)
        return "timed-out", f"{name} is still at work. Its reply will be in `{history}`."
    if answered.progress is Progress.PAUSED and (bot := await client.bot(name)).paused:
        return bot.paused, pauses.advice(cli, bot, bot.paused)
    codes = [message.notice.code for message in answered.notices if message.notice]
    what = "sent no reply" if answered.progress is Progress.DONE else "did not finish"
    sentence = f"{name} {what}. `{cli.command('bot', 'log', name)}` shows what happened."
    return codes[-1] if codes else "turn-failed", sentence
