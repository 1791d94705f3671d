"""Waiting for all that a message brings about."""

import trio
from msgspec import Struct, structs

from gateway.cli.invocation import Invocation
from gateway.cli.showing import pauses, wakes
from gateway.cli.showing.channel_view import ChannelView, file_lines
from gateway.cli.terminal.output import remark, say
from gateway.client import Client
from gateway.protocol import ChannelMessage
from harness.attention.records import Wake
from harness.bot_inbox.records import Progress
from harness.errors import Refusal
from harness.ids import MessageId
from harness.messaging.records import AuthorKind, ChannelKind, Message, Sent

DEFAULT_SECONDS = 600

_SHOW_EVERY_SECONDS = 5  # So that a notice of a silent server does not wait for its answer.
_NO_FAILURES = ("model-fallback", "model-silent")


class Answered(Struct, frozen=True):
    message_id: MessageId
    revision: int
    progress: Progress
    replies: list[Message]
    notices: list[Message]
    relayed: list[Message]  # Said meanwhile on account of a guest or a member, and so no answer.


async def show(
    cli: Invocation,
    client: Client,
    view: ChannelView,
    sent: Sent,
    how_to_mention: str,
    seconds: float = DEFAULT_SECONDS,
) -> None:
    """Print the replies, with notices on standard error. Refuses if the work did not succeed."""
    answered = Answered(sent.message_id, sent.revision, Progress.WORKING, [], [], [])
    shown, deadline = sent.revision, trio.current_time() + seconds
    while True:
        left = max(deadline - trio.current_time(), 0)
        waited = await client.wait(
            view.channel_id, sent.message_id, seconds=min(left, _SHOW_EVERY_SECONDS)
        )
        for message in await _between(client, view.channel_id, shown, waited.revision):
            _print(cli, view, answered, message)
        shown = waited.revision
        if waited.progress is not Progress.WORKING or left <= _SHOW_EVERY_SECONDS:
            break
    answered = structs.replace(answered, progress=waited.progress)
    if not cli.json:
        await client.mark_read(view.channel_id, waited.revision)
    if failure := await _failure(cli, client, view, answered):
        raise Refusal(*failure, **structs.asdict(answered))
    if not answered.replies:
        unheard = await wakes.why_none(client, view, sent, how_to_mention)
        remark(unheard or f"No reply was sent. {_see_why(cli, view, answered)}")
    cli.show(answered)


def _print(cli: Invocation, view: ChannelView, answered: Answered, message: Message) -> None:
    if message.via:
        answered.relayed.append(message)
        lines = [*message.text.splitlines(), *file_lines(cli, view, message)]
        remark("\n> ".join([f"Meanwhile, {view.names.speaker(message)}:", *lines]))
    elif message.author.kind is AuthorKind.SYSTEM:
        answered.notices.append(message)
        remark(f"Host notice: {cli.adapt(message.text)}")
    elif message.author.kind is AuthorKind.BOT:
        answered.replies.append(message)
        if not cli.json:
            say(_signed(view, message))
            for line in file_lines(cli, view, message):
                remark(line)


def _signed(view: ChannelView, message: Message) -> str:
    """Later lines are indented, so that none passes for another bot's."""
    if view.kind is ChannelKind.DM:
        return message.text
    return f"{view.names.author(message.author)}: {message.text}".replace("\n", "\n  ")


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
    cli: Invocation, client: Client, view: ChannelView, answered: Answered
) -> tuple[str, str] | None:
    """A code and a sentence. Only in a DM is a notice about the bot's turn."""
    alone = view.kind is ChannelKind.DM
    who = view.title if alone else f"A bot in {view.title}"
    codes = [message.notice.code for message in answered.notices if message.notice and alone]
    codes = [code for code in codes if code not in _NO_FAILURES]
    match answered.progress:
        case Progress.DONE if answered.replies or not codes:
            return None
        case Progress.WORKING:
            history = cli.command("history", view.handle)
            return "timed-out", f"{who} is still at work. Its reply will be in `{history}`."
        case Progress.PAUSED:
            return await _pause(cli, client, view, answered)
    what = "sent no reply" if answered.progress is Progress.DONE else "did not finish"
    return codes[-1] if codes else "turn-failed", f"{who} {what}. {_see_why(cli, view, answered)}"


async def _pause(
    cli: Invocation, client: Client, view: ChannelView, answered: Answered
) -> tuple[str, str] | None:
    """A paused bot that would only have overheard the message does not fail it."""
    why = await client.why(answered.message_id, view.channel_id)
    for each in why.bots:
        if each.paused and each.wake is Wake.NOW:
            return each.paused, pauses.advice(cli, await client.bot(each.bot_id), each.paused)
    for item in (await client.human_inbox()).items:
        if item.kind == "loop-paused" and item.at >= why.message.sent_at:
            return item.kind, f"{item.title} `{cli.command('inbox')}` offers to go on."
    return None


def _see_why(cli: Invocation, view: ChannelView, answered: Answered) -> str:
    why = cli.command("why", answered.message_id, "--channel", view.handle)
    return f"`{why}` shows what happened."
