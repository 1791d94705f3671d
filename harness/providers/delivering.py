"""One external message into Inboxes and Channels. Each bot gets it once, by its own rules."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import structs

from harness.attention import admitting, inbox, moves
from harness.attention.records import AdmissionState, Lane, Origin, SourceClass
from harness.attention.triggers import Arrival
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, posting, sources, timeline
from harness.messaging.records import HUMAN, ChannelKind, External, Revision
from harness.messaging.sources import Initiator, SourceEvent
from harness.providers import authority, collecting, hearing, humans, places
from harness.providers.places import StoredMessage
from harness.providers.records import ConversationGrant, Place
from harness.providers.wire import MAX_FILES, ConversationKind, Incoming, RemoteFile
from harness.search import index
from harness.sessions import ownership
from harness.store.transaction import Db, Tx, as_json

TOOLSET = "bridged"  # What it takes to answer. It is loaded with a bot's first such message.
ROUTED = "routed"  # For a guest or a member, to speak in a Channel that shows its conversation.

_ORDINARY = SourceClass.GROUP_ORDINARY
_CLASSES = {
    ConversationKind.DM: SourceClass.EXTERNAL_DM,
    ConversationKind.GROUP: SourceClass.EXTERNAL_MENTION,
    ConversationKind.FEED: SourceClass.EXTERNAL_ALERT,
}


class _Given(NamedTuple):
    place: Place
    stored: StoredMessage
    source: SourceEvent
    initiator: Initiator
    is_quiet: bool = False


def addresses(event: Incoming) -> bool:
    is_direct = event.conversation.kind is not ConversationKind.GROUP
    return (event.addressed or is_direct) and not (event.is_notice or event.is_quiet)


def deliver(
    tx: Tx,
    bot_id: BotId,
    granted: ConversationGrant,
    place: Place,
    stored: StoredMessage,
    event: Incoming,
    initiator: Initiator,
) -> None:
    """`bot_id` is the bot whose own account received it."""
    source = sources.get(tx, stored.head_id)
    if routes := _routes(tx, bot_id, granted):
        channel_id = routes[0]
    elif place.kind is ConversationKind.FEED or humans.has_dm(
        tx, granted.account_id, place.conversation_id
    ):  # Whatever the bot makes of it is for the Human.
        channel_id = bots.get(tx, bot_id).dm_channel_id
    else:
        channel_id = place.place_id
    source_class = _CLASSES[place.kind] if addresses(event) else _ORDINARY
    given = _Given(place, stored, source, initiator, _is_quiet(event))
    _give(tx, bot_id, given, source_class, channel_id, files_of(event))
    for each in routes:
        _place(tx, given, each)


def deliver_in_dm(
    tx: Tx,
    bot_id: BotId,
    granted: ConversationGrant,
    place: Place,
    stored: StoredMessage,
    event: Incoming,
) -> None:
    """The Human's own message is one of the bot's DM, wherever they wrote it."""
    source, dm = sources.get(tx, stored.head_id), bots.dm_id(bot_id)
    initiator = Initiator(Origin.HUMAN if source.author == HUMAN else Origin.PERSON)
    given = _Given(place, stored, source, initiator, event.is_quiet)
    _give(tx, bot_id, given, SourceClass.HUMAN_DM, dm, files_of(event))
    for each in [dm, *_routes(tx, bot_id, granted)]:
        _place(tx, given, each)


def _is_quiet(event: Incoming) -> bool:
    """In a group, a notice counts as any other chatter."""
    return event.is_quiet or (event.is_notice and event.conversation.kind is ConversationKind.DM)


def _routes(db: Db, bot_id: BotId, granted: ConversationGrant) -> list[ChannelId]:
    member = channels.as_author(bot_id)
    return [
        c for c in db.recall(authority.routes, granted.grant_id) if channels.find(db, member, c)
    ]


def share(
    tx: Tx, bot_id: BotId, source_event_id: int, group: str, initiator: Initiator
) -> ChannelId:
    """Sharing again does nothing, and tells no member who has joined since."""
    place, stored = places.readable(tx, Audience(bot_id), source_event_id)
    authority.own_grant(tx, bot_id, place)
    channel = channels.get(tx, channels.as_author(bot_id), group)
    if channel.kind is ChannelKind.BOT_DM or not channel.can_send:
        raise Refusal("forbidden", "Share into your DM, or into a group that you may write in.")
    if stored.revision is Revision.RECALLED:
        raise Refusal("source-revised", "That message has been recalled.")
    _place(
        tx, _Given(place, stored, sources.get(tx, stored.head_id), initiator), channel.channel_id
    )
    return channel.channel_id


def follow(
    tx: Tx, place: Place, stored: StoredMessage, new: SourceEvent, revision: Revision
) -> None:
    """A revision takes its predecessor's place where that is unseen, and is news where not.

    An update is no news. It replaces only an unseen update, so a first message keeps its wake.
    """
    is_quiet = revision is Revision.UPDATED
    for channel_id in timeline.showing(tx, sources.get(tx, stored.head_id)):
        posting.replace(tx, channel_id, stored.head_id, new)
    rows = tx.rows(
        "SELECT bot_id, source_class, channel_id FROM deliveries WHERE message_key = ?",
        stored.message_key,
    )
    for bot_id, source_class, channel_id in rows:
        for old in inbox.among(tx, bot_id, [stored.head_id]):
            unseen = old.state is AdmissionState.PENDING
            if unseen and not is_quiet:
                moves.drop(tx, [old])
            elif unseen and old.lane is Lane.CONTEXT:
                admitting.withdraw(tx, bot_id, stored.head_id)
            if unseen and revision is Revision.RECALLED and not _knows(tx, bot_id, stored):
                continue
            if not unseen and not _still_hears(tx, bot_id, place, channel_id):
                continue
            # A person's edit starts a chain of its own, and a bot's goes on with the one it had.
            kept = Initiator(old.origin, old.root_id, old.hop)
            initiator = kept if old.origin is Origin.BOT else Initiator(old.origin)
            if old.origin is Origin.HUMAN and new.author != HUMAN:
                initiator = Initiator(Origin.PERSON)
            heard_as = SourceClass(source_class)
            if heard_as is SourceClass.HUMAN_DM and revision is Revision.RECALLED:
                heard_as = SourceClass.EXTERNAL_DM  # Which owes no answer once it is recalled.
            _admit(
                tx, bot_id, _Given(place, stored, new, initiator, is_quiet), heard_as, channel_id
            )


def drop_ungranted(tx: Tx, bot_id: BotId) -> None:
    """What waits from a conversation without a Grant is dropped, but for a Channel's chatter."""
    rows = tx.rows(
        f"""SELECT source_event_id, place_id, source_class, channel_id
            FROM (SELECT source_event_id, source_class, channel_id FROM {inbox.LIVE}
                  AND bot_id = ? AND state IN ('pending', 'retryable', 'deferred')
                  AND source_class != 'human-dm')
            CROSS JOIN source_revisions USING (source_event_id)
            CROSS JOIN external_messages USING (message_key)""",
        bot_id,
    )
    lost = {
        place_id
        for place_id in {row[1] for row in rows}
        if not authority.find_own(tx, bot_id, places.get(tx, place_id))
    }
    ids = [
        event_id
        for event_id, place_id, source_class, channel_id in rows
        if place_id in lost and (source_class != _ORDINARY or places.is_place(channel_id))
    ]
    moves.drop(tx, inbox.among(tx, bot_id, ids))


def files(db: Db, bot_id: BotId, stored: StoredMessage) -> list[RemoteFile]:
    """Its own, and then those of the message that it answers."""
    external = _external(db, stored)
    given, answers = _given_files(db, bot_id, stored), external.answers
    if answers is None or stored.revision is Revision.RECALLED:
        return given
    if answers.source_event_id is None:
        return given[: len(external.files) + len(answers.files)]
    given = given[: len(external.files)]
    other = None if answers.brief else places.message_of(db, answers.source_event_id)
    if other and (places.is_humans(db, stored) or not places.is_humans(db, other)):
        given += _given_files(db, bot_id, other)[: len(_external(db, other).files)]
    return given


def files_of(event: Incoming) -> str:
    """As a delivery keeps them."""
    return as_json(event.files[:MAX_FILES] + (event.answers.files if event.answers else ()))


def _external(db: Db, stored: StoredMessage) -> External:
    external = timeline.decode_posted(sources.get(db, stored.head_id).about).external
    assert external
    return external


def _given_files(db: Db, bot_id: BotId, stored: StoredMessage) -> list[RemoteFile]:
    sql = "SELECT files FROM deliveries WHERE message_key = ? AND bot_id = ?"
    recalled = stored.revision is Revision.RECALLED
    given = (not recalled and db.value(sql, stored.message_key, bot_id)) or "[]"
    return msgspec.json.decode(given, type=list[RemoteFile])


def _place(tx: Tx, given: _Given, channel_id: ChannelId) -> None:
    sql = "INSERT OR IGNORE INTO external_placements (message_key, channel_id) VALUES (?, ?)"
    if tx.run(sql, given.stored.message_key, channel_id):
        posting.place_existing(tx, channel_id, given.source)
        index.renew(tx, given.source.source_event_id)
        for bot_id in channels.bots_in(tx, channel_id):
            _give(tx, bot_id, given, _ORDINARY, channel_id, None)


def _give(
    tx: Tx,
    bot_id: BotId,
    given: _Given,
    source_class: SourceClass,
    channel_id: ChannelId,
    own_files: str | None,
) -> None:
    """A bot that overheard it in a Channel first is still woken by its own account's mention."""
    key = (given.stored.message_key, bot_id)
    sql = "SELECT source_class FROM deliveries WHERE message_key = ? AND bot_id = ?"
    was = tx.value(sql, *key)
    if was is None or (was == _ORDINARY and source_class is not _ORDINARY):
        tx.run(
            """INSERT INTO deliveries (message_key, bot_id, source_class, channel_id, files)
               VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET source_class = excluded.source_class, channel_id = excluded.channel_id""",
            *key,
            source_class,
            channel_id,
            own_files,
        )
        if was is None or admitting.withdraw(tx, bot_id, given.source.source_event_id):
            _admit(tx, bot_id, given, source_class, channel_id)
    if own_files is not None and was is not None:
        sql = "UPDATE deliveries SET files = ?3 WHERE message_key = ?1 AND bot_id = ?2"
        tx.run(f"{sql} AND files IS NULL", *key, own_files)


def _admit(
    tx: Tx, bot_id: BotId, given: _Given, source_class: SourceClass, channel_id: ChannelId
) -> None:
    place, _, source, initiator, is_quiet = given
    event_id: SourceEventId = source.source_event_id
    audience: Audience | None = Audience(bot_id)
    if source_class is not SourceClass.HUMAN_DM and (
        audience := hearing.audience_for(tx, bot_id, place)
    ):
        hand_tools(tx, audience, place, channel_id)
    if audience is None:
        return
    cause = structs.replace(initiator.cause(channel_id, event_id), audience_id=audience.audience_id)
    arrival = Arrival(event_id, initiator.origin, cause, source.author_id, source.text)
    if is_quiet:
        admitting.admit_as_context(tx, bot_id, arrival)
        return
    default = collecting.default_rule(tx, place.platform) if source_class is _ORDINARY else None
    admitting.admit(tx, [bot_id], source_class, arrival, default)


def hand_tools(tx: Tx, audience: Audience, place: Place, channel_id: ChannelId) -> None:
    """Those that it takes to answer a message of this place that is heard in this Channel."""
    if place.kind is ConversationKind.FEED:
        return
    is_routed = not (audience.is_home or places.is_place(channel_id))
    ownership.hand_toolsets(tx, audience, TOOLSET, *[ROUTED] * is_routed)


def at_home(db: Db) -> Iterator[tuple[BotId, Place, list[SourceEventId]]]:
    """The external messages that a bot's `home` has not finished with, but for the Human's own."""
    for bot_id, place_id, ids in db.rows(
        f"""SELECT bot_id, place_id, json_group_array(source_event_id)
            FROM (SELECT bot_id, source_event_id FROM {inbox.LIVE} AND audience_id = 'home'
                  AND EXISTS (SELECT 1 FROM places))
            CROSS JOIN source_revisions USING (source_event_id)
            CROSS JOIN external_messages AS m USING (message_key)
            WHERE NOT EXISTS (SELECT 1 FROM deliveries
                              WHERE message_key = m.message_key AND source_class = 'human-dm')
            GROUP BY bot_id, place_id"""
    ):
        yield bot_id, places.get(db, place_id), msgspec.json.decode(ids)


def _knows(db: Db, bot_id: BotId, stored: StoredMessage) -> bool:
    """Whether the bot has read any revision."""
    return bool(
        db.value(
            """SELECT 1 FROM source_revisions CROSS JOIN admissions USING (source_event_id)
               WHERE message_key = ? AND bot_id = ? AND observed_at IS NOT NULL""",
            stored.message_key,
            bot_id,
        )
    )


def _still_hears(db: Db, bot_id: BotId, place: Place, channel_id: ChannelId) -> bool:
    if not places.is_place(channel_id):
        return channels.find(db, channels.as_author(bot_id), channel_id) is not None
    granted = authority.find_own(db, bot_id, place)
    return granted is not None and not granted.paused
