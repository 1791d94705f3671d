"""The one way a message comes to be: Source Event, placement and Admissions, together."""

from collections.abc import Sequence
from dataclasses import replace as replaced

from msgspec import structs

from harness.attachments import catalog
from harness.attachments.records import Attachment
from harness.attention import admitting
from harness.attention.records import SourceClass
from harness.attention.triggers import Arrival
from harness.audiences import allowances
from harness.audiences import registry as audiences
from harness.audiences.records import HOME, Audience, Via, Visitors
from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most, require_text
from harness.ids import BotId, ChannelId, MessageId, SourceEventId, mint
from harness.messaging import attached, channels, links, rate_limit, reading, sources, timeline
from harness.messaging.records import (
    HOST,
    HUMAN,
    MAX_MESSAGE_CHARACTERS,
    Author,
    ChannelKind,
    Links,
    Message,
    Notice,
    Quote,
    Sent,
)
from harness.messaging.sources import Initiator, SourceEvent
from harness.messaging.timeline import Posted
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx

NO_LINKS = Links()
NOTICES_AN_HOUR = 6  # On account of all the guests and members of one bot.

_DIRECT = {ChannelKind.DM: SourceClass.HUMAN_DM, ChannelKind.BOT_DM: SourceClass.BOT_DM}


class MessagePosted(Fact, frozen=True):
    channel_id: ChannelId
    message: Message


class MessageRevised(Fact, frozen=True):
    channel_id: ChannelId
    message: Message


def send(
    tx: Tx,
    author: Author,
    initiator: Initiator,
    channel_name: str,
    text: str,
    given: Links = NO_LINKS,
    message_id: MessageId | None = None,
    file_ids: Sequence[str] = (),
    *,
    catches_up: bool = True,
) -> Sent:
    """`author` is whoever the caller has authenticated. Repeating a `message_id` stores nothing.

    The Human's message marks all before it as read, if it `catches_up`.
    """
    (require_at_most if file_ids else require_text)(MAX_MESSAGE_CHARACTERS, text, "The message")
    channel = tx.recall(channels.get, author, channel_name)
    channel_id = channel.channel_id
    if message_id and (earlier := timeline.locate(tx, channel_id, message_id)):
        return _repeated(tx, *earlier, author, text, given, file_ids)
    if not channel.can_send:
        raise Refusal("read-only", "You may read this Channel, but not write in it.")
    members = tx.recall(channels.bots_in, channel_id)
    resolved = given if given == NO_LINKS else links.resolve(tx, author, channel, members, given)
    if channel.kind is not ChannelKind.DM:
        if author == HUMAN:
            rate_limit.lift(tx, channel_id)
        elif initiator.audience_id == HOME:  # The others have limits of their own.
            rate_limit.count(tx, channel_id, len(members))
    visitors = None if initiator.audience_id == HOME else audiences.get(tx, initiator.audience_id)
    reader, via = (
        (channels.as_reader(visitors.audience), visitors.via) if visitors else (author, None)
    )
    files = attached.get_all(tx, reader, file_ids) if file_ids else ()
    posted = Posted(message_id or MessageId(mint("msg")), resolved, attachments=files, via=via)
    source_event_id, message = _place(
        tx, channel_id, channel.kind, author, posted, text, catches_up=catches_up
    )
    if files:
        catalog.attach(tx, files, channel_id, source_event_id)
        # They count toward the size of a harvest, and their names can match a keyword.
        text = " ".join([text, *(f"{file.file_id} {file.name}" for file in files)])
    cause = initiator.cause(channel_id, source_event_id)
    arrival = Arrival(
        source_event_id,
        initiator.origin,
        cause,
        author.id,
        text,
        worked=initiator.worked or bool(files),
    )
    if visitors:
        _admit_alike(tx, visitors, members, arrival)
        return Sent(message.message_id, message.revision)
    hearers: dict[SourceClass, list[BotId]] = {}
    for bot_id in members:
        if bot_id != author.id:
            source_class = _DIRECT.get(channel.kind) or class_in_group(message, bot_id)
            hearers.setdefault(source_class, []).append(bot_id)
            if files and source_class is not SourceClass.GROUP_ORDINARY:
                attached.hand_tools(tx, Audience(bot_id))
            if channel.kind is ChannelKind.DM and resolved != NO_LINKS:
                links.hand_tools(tx, bot_id, resolved)
    for source_class, bot_ids in hearers.items():
        admitting.admit(tx, bot_ids, source_class, arrival)
    return Sent(message.message_id, message.revision)


def answer(
    tx: Tx, channel_name: str, text: str, given: Links, asked_id: SourceEventId | None
) -> None:
    """The Human answers one item, perhaps far from its Channel. Of that, only the item is read."""
    channel_id = channels.get(tx, HUMAN, channel_name).channel_id
    sent = send(tx, HUMAN, sources.BY_HUMAN, channel_id, text, given, catches_up=False)
    if asked_id and (asked := sources.get(tx, asked_id)).channel_id == channel_id:
        revision = timeline.placed(tx, asked).message.revision
        reading.mark_read(tx, channel_id, revision, first=revision)
    reading.mark_read(tx, channel_id, sent.revision, first=sent.revision)


def _admit_alike(tx: Tx, speaker: Visitors, members: Sequence[BotId], arrival: Arrival) -> None:
    """Other bots hear it in their Session of the same conversation, if that has no more access."""
    for other in audiences.of_place(tx, speaker.place_id):
        if other != speaker and other.bot_id in members and speaker.access.covers(other.access):
            cause = structs.replace(arrival.cause, audience_id=other.audience_id)
            heard = replaced(arrival, cause=cause)
            admitting.admit(tx, [other.bot_id], SourceClass.GROUP_ORDINARY, heard)


def addresses(bot_id: BotId, author: Author, given: Links, quote: Quote | None) -> bool:
    """The Human's reply to a bot's message addresses that bot, as a mention does."""
    answered = author == HUMAN and quote is not None and quote.author.id == bot_id
    return answered or given.mention_all_bots or bot_id in given.mention_bot_ids


def class_in_group(message: Message, bot_id: BotId) -> SourceClass:
    if addresses(bot_id, message.author, message, message.quote):
        return SourceClass.GROUP_MENTION
    return SourceClass.GROUP_ORDINARY


def notify(
    tx: Tx, channel_id: ChannelId, notice: Notice, text: str, via: Via | None = None
) -> SourceEventId:
    """Say something in the Host's own voice. It reaches no Inbox, so it wakes nobody."""
    posted = Posted(MessageId(mint("msg")), notice=notice, via=via)
    return _place(tx, channel_id, None, HOST, posted, clip(text, MAX_MESSAGE_CHARACTERS))[0]


def notify_about(tx: Tx, audience: Audience, notice: Notice, text: str) -> None:
    """In the bot's DM. Guests and members cannot fill that with what goes wrong for them."""
    bot_id = audience.bot_id
    if audience.is_home or not allowances.use(tx, Audience(bot_id), "notice", NOTICES_AN_HOUR):
        notify(tx, bots.dm_id(bot_id), notice, text, audiences.via(tx, audience))


def announce(
    tx: Tx,
    channel_id: ChannelId,
    notice: Notice,
    text: str,
    initiator: Initiator,
    source_class: SourceClass,
    hearers: Sequence[BotId],
) -> None:
    """`notify`, and admit the notice under each hearer's own rule, as nothing urgent."""
    event_id = notify(tx, channel_id, notice, text)
    cause = initiator.cause(channel_id, event_id)
    arrival = Arrival(event_id, initiator.origin, cause, HOST.id, text, news=False)
    admitting.admit(tx, hearers, source_class, arrival)


def place_existing(tx: Tx, channel_id: ChannelId, event: SourceEvent) -> None:
    """Show a Source Event in one more Channel. Admitting it is the caller's matter."""
    _set_home(tx, event.source_event_id, channel_id)
    posted = timeline.decode_posted(event.about)
    _place(tx, channel_id, None, event.author, posted, event.text, event)


def place_sent(
    tx: Tx, channel_id: ChannelId, speaker: Audience, text: str, files: tuple[Attachment, ...]
) -> MessageId:
    """What a bot has said on a platform. No Inbox hears of it from here."""
    posted = Posted(MessageId(mint("msg")), attachments=files, via=audiences.via(tx, speaker))
    event_id, _ = _place(tx, channel_id, None, channels.as_author(speaker.bot_id), posted, text)
    catalog.attach(tx, files, channel_id, event_id)
    return posted.message_id


def replace(tx: Tx, channel_id: ChannelId, old_id: SourceEventId, new: SourceEvent) -> None:
    """Show a Source Revision in the place of the one before, which nobody then finds."""
    sources.set_home(tx, old_id, None)
    _set_home(tx, new.source_event_id, channel_id)
    message_id = timeline.decode_posted(new.about).message_id
    revision = tx.value(
        """UPDATE placements SET source_event_id = ? WHERE channel_id = ? AND message_id = ?
           RETURNING revision""",
        new.source_event_id,
        channel_id,
        message_id,
    )
    tx.publish(MessageRevised(channel_id, *timeline.between(tx, channel_id, revision, revision)))


def place_imported(
    tx: Tx, channel_id: ChannelId, revision: int, author: Author, posted: Posted, text: str
) -> bool:
    """Into a reserved Channel, so nobody is told. Returns False if its id is taken there."""
    event_id = sources.record(tx, author, posted, text, channel_id)
    catalog.attach(tx, posted.attachments, channel_id, event_id)
    sql = """INSERT OR IGNORE INTO placements
                 (channel_id, revision, message_id, source_event_id, human_revision, mentioned_by)
             VALUES (?, ?, ?, ?, 0, NULL)"""
    return bool(tx.run(sql, channel_id, revision, posted.message_id, event_id))


def remove_imported(tx: Tx, channel_id: ChannelId, count: int) -> list[SourceEventId]:
    """The newest messages of a reserved Channel."""
    ids: list[SourceEventId] = tx.column(
        "DELETE FROM placements WHERE channel_id = ? AND revision > ? RETURNING source_event_id",
        channel_id,
        timeline.head(tx, channel_id) - count,
    )
    for event_id in ids:  # The row stays, so that its id is never given out again.
        tx.run(
            """UPDATE source_events SET channel_id = NULL, author_kind = 'system', about = '{}',
               text = '' WHERE source_event_id = ?""",
            event_id,
        )
    return ids


def _set_home(tx: Tx, source_event_id: SourceEventId, channel_id: ChannelId) -> None:
    """A bridged message has one only once a Channel of the Human's own shows it."""
    if not channels.is_external(channel_id):
        sources.set_home(tx, source_event_id, channel_id)


def _place(
    tx: Tx,
    channel_id: ChannelId,
    kind: ChannelKind | None,
    author: Author,
    posted: Posted,
    text: str,
    existing: SourceEvent | None = None,
    *,
    catches_up: bool = True,
) -> tuple[SourceEventId, Message]:
    if existing:
        source_event_id, at = existing.source_event_id, existing.created_at
    else:
        source_event_id, at = sources.record(tx, author, posted, text, channel_id), tx.now
    last = tx.rows(
        """SELECT revision, human_revision FROM placements WHERE channel_id = ?
           ORDER BY revision DESC LIMIT 1""",
        channel_id,
    )
    revision, human_revision = (last[0][0] + 1, last[0][1]) if last else (1, 0)
    message = timeline.as_message(tx, channel_id, posted, revision, author, text, at)
    answers_human = kind is ChannelKind.GROUP and message.quote and message.quote.author == HUMAN
    tx.insert(
        "placements",
        channel_id=channel_id,
        revision=revision,
        message_id=posted.message_id,
        source_event_id=source_event_id,
        human_revision=revision if author == HUMAN and catches_up else human_revision,
        mentioned_by=author.id
        if author != HUMAN and (answers_human or message.mention_human_ids)
        else None,
    )
    if not ((author == HUMAN and catches_up) or channels.is_external(channel_id)):
        reading.fall_behind(tx, channel_id)
    tx.publish(MessagePosted(channel_id, message))
    return source_event_id, message


def _repeated(
    db: Db,
    revision: int,
    earlier_id: SourceEventId,
    author: Author,
    text: str,
    given: Links,
    file_ids: Sequence[str],
) -> Sent:
    """Names may have changed since, so a list of them counts only by whether it is empty."""
    earlier = sources.get(db, earlier_id)
    posted = timeline.decode_posted(earlier.about)

    def outline(of: Links) -> list[object]:
        return [bool(each) if isinstance(each, tuple) else each for each in structs.astuple(of)]

    was = (
        earlier.author,
        earlier.text,
        outline(posted.links),
        [f.file_id for f in posted.attachments],
    )
    if was != (author, text, outline(given), list(dict.fromkeys(file_ids))):
        raise Refusal(
            "conflict",
            "This Channel already has a different message with that id. Pick a new message_id.",
        )
    return Sent(posted.message_id, revision)
