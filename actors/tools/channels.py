"""The Orchestrator's voice."""

from typing import Annotated

from actors.tools.tool import Call, EndTurn, Tool
from harness.errors import Refusal
from harness.ids import ChannelId, MessageId
from harness.messaging import channels, posting
from harness.messaging.records import Sent
from harness.orchestration import turns
from harness.sessions.records import Session
from harness.signatures import about
from harness.store.transaction import Db, Tx


def channel_send(
    tx: Tx,
    call: Call,
    *,
    channel_id: Annotated[
        str | None, about("Leave out to answer in the Channel that caused this turn.")
    ] = None,
    text: Annotated[str, about("Markdown.")],
    mention_bot_ids: tuple[str, ...] = (),
    reply_to: Annotated[MessageId | None, about("A message_id to quote.")] = None,
    end_turn: Annotated[bool, about("True if you have nothing more to do now.")] = False,
) -> Sent | EndTurn:
    """Send a message. This is the only way to be heard."""
    bot_id = call.session.bot_id
    sent = posting.send(
        tx,
        channels.as_author(bot_id),
        channel_id or turns.reply_channel(tx, bot_id),
        text,
        mention_bot_ids=mention_bot_ids,
        reply_to=reply_to or None,
    )
    return EndTurn(sent) if end_turn else sent


def _destination(db: Db, session: Session, channel_id: str | None) -> ChannelId | None:
    """While `channel_id` may yet follow the text, only a bot with one Channel is predictable."""
    author = channels.as_author(session.bot_id)
    if not channel_id:
        joined = channels.joined_by(db, author, limit=1)
        return joined.channels[0].channel_id if joined.cursor is None else None
    try:
        return channels.get(db, author, channel_id).channel_id
    except Refusal:
        return None


TOOLS = [Tool(channel_send, speaks=True, destination=_destination)]
