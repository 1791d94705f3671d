"""The one way a message comes to be: Source Event, placement and Admissions, together."""

from collections.abc import Sequence

from harness.attention import inbox
from harness.attention.inbox import Cause
from harness.attention.records import SourceClass
from harness.bots import registry as bots
from harness.errors import Refusal, require_text
from harness.ids import BotId, ChannelId, MessageId, SourceEventId, mint
from harness.messaging import channels, sources, timeline
from harness.messaging.records import (
    HOST,
    HUMAN,
    MAX_MESSAGE_CHARACTERS,
    Author,
    Message,
    Notice,
    Sent,
)
from harness.messaging.timeline import Posted
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx


class MessagePosted(Fact, frozen=True):
    channel_id: ChannelId
    message: Message


def send(
    tx: Tx,
    author: Author,
    channel: str,
    text: str,
    *,
    message_id: MessageId | None = None,
    mention_bot_ids: Sequence[str] = (),
    reply_to: MessageId | None = None,
) -> Sent:
    """`author` is whoever the caller has authenticated. Repeating a `message_id` stores nothing."""
    require_text(MAX_MESSAGE_CHARACTERS, text, "The message")
    channel_id = channels.get(tx, author, channel).channel_id
    members = channels.bots_in(tx, channel_id)
    posted = Posted(
        channel_id,
        message_id or MessageId(mint("msg")),
        _mentioned(tx, mention_bot_ids, members),
        reply_to,
    )
    if earlier := timeline.locate(tx, channel_id, posted.message_id):
        return _repeated(tx, *earlier, author, posted, text)
    if reply_to is not None:
        timeline.require(tx, channel_id, reply_to)
    source_event_id, sent = _place(tx, author, posted, text)
    if author == HUMAN:
        cause = Cause(channel_id, source_event_id)
        for bot_id in members:
            inbox.admit(tx, bot_id, source_event_id, SourceClass.HUMAN_DM, cause)
    return sent


def notify(tx: Tx, channel_id: ChannelId, notice: Notice, text: str) -> None:
    """Tell the Human something in the Host's own voice. It reaches no Inbox."""
    posted = Posted(channel_id, MessageId(mint("msg")), notice=notice)
    _place(tx, HOST, posted, clip(text, MAX_MESSAGE_CHARACTERS))


def _place(tx: Tx, author: Author, posted: Posted, text: str) -> tuple[SourceEventId, Sent]:
    source_event_id = sources.record(tx, author, posted, text)
    revision = timeline.head(tx, posted.channel_id) + 1
    tx.run(
        "INSERT INTO placements VALUES (?, ?, ?, ?)",
        *(posted.channel_id, revision, posted.message_id, source_event_id),
    )
    message = timeline.as_message(tx, posted, revision, author, text, tx.now)
    tx.publish(MessagePosted(posted.channel_id, message))
    return source_event_id, Sent(posted.message_id, revision)


def _repeated(
    db: Db, revision: int, earlier_id: SourceEventId, author: Author, posted: Posted, text: str
) -> Sent:
    earlier = sources.get(db, earlier_id)
    if (earlier.author, timeline.decode_posted(earlier.about), earlier.text) != (
        author,
        posted,
        text,
    ):
        raise Refusal(
            "conflict",
            "This Channel already has a different message with that id. Pick a new message_id.",
        )
    return Sent(posted.message_id, revision)


def _mentioned(db: Db, names: Sequence[str], members: Sequence[BotId]) -> tuple[BotId, ...]:
    mentioned = {bots.get(db, name).bot_id: name for name in names}
    for bot_id, name in mentioned.items():
        if bot_id not in members:
            raise Refusal("not-found", f"{name!r} is not in this Channel, so cannot be mentioned.")
    return tuple(mentioned)
