"""Granted conversations, and the one record of each message in them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.ids import ChannelId, SourceEventId, mint
from harness.messaging import channels
from harness.messaging.records import Revision
from harness.providers.accounts import BridgesChanged
from harness.providers.records import Account, Place
from harness.providers.wire import Conversation, ConversationKind, Route
from harness.quoting import clip
from harness.store.transaction import Db, Tx, as_json

FORMER = "former:"  # Before the id of a message from before its conversation was renumbered.


class StoredMessage(Struct, frozen=True):
    message_key: int
    place_id: ChannelId
    external_id: str
    thread_id: str | None
    sent_at: float
    head_id: SourceEventId
    version: float
    revised_by: str
    revision: Revision | None

    def route(self, place: Place) -> Route:
        return Route(place.conversation_id, self.thread_id, answerable(self.external_id))


def unanswerable(key: str) -> str:
    """An id for what the platform holds as no message, such as a click."""
    return FORMER + key


def answerable(external_id: str | None) -> str | None:
    return None if external_id is None or external_id.startswith(FORMER) else external_id


def is_place(channel_id: str) -> bool:
    return channels.is_external(channel_id)


def get(db: Db, place_id: str) -> Place:
    if place := db.one(Place, "SELECT * FROM places WHERE place_id = ?", place_id):
        return place
    raise Refusal("not-found", f"There is no conversation {clip(place_id, 80)!r}.")


def find(db: Db, account: Account, conversation_id: str) -> Place | None:
    """One that has moved stays the account's own, though others may share its new id."""
    sql = "SELECT * FROM places WHERE realm IN (?, ?) AND conversation_id = ?"
    found = db.all(Place, sql, account.realm, account.account_id, conversation_id)
    return min(found, key=lambda place: place.realm == account.realm, default=None)


def of_account(db: Db, account: Account) -> list[Place]:
    sql = "SELECT * FROM places WHERE realm IN (?, ?)"
    return db.all(Place, sql, account.realm, account.account_id)


def ids_of_account(db: Db, account: Account) -> list[ChannelId]:
    sql = "SELECT place_id FROM places WHERE realm IN (?, ?)"
    return db.column(sql, account.realm, account.account_id)


def ids_by_conversation(db: Db, account: Account, among: Sequence[str]) -> dict[str, ChannelId]:
    """As `find` chooses them."""
    sql = """SELECT conversation_id, place_id FROM json_each(?1) CROSS JOIN places
             ON realm IN (?2, ?3) AND conversation_id = value ORDER BY realm = ?3"""
    return dict(db.rows(sql, as_json(among), account.realm, account.account_id))


def enter(tx: Tx, account: Account, where: Conversation) -> Place:
    known = find(tx, account, where.conversation_id)
    (place,) = tx.all(
        Place,
        """INSERT INTO places (place_id, platform, realm, conversation_id, kind, name)
           VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (realm, conversation_id) DO UPDATE
           SET name = excluded.name RETURNING *""",
        mint(channels.EXTERNAL_PREFIX),
        account.platform,
        known.realm if known else account.realm if where.shared else account.account_id,
        where.conversation_id,
        where.kind,
        clip(where.name, 200),
    )
    channels.put_external(tx, place.place_id, title(place))
    return place


def title(place: Place) -> str:
    """For people, who know no conversation by its id."""
    what = "DM" if place.kind is ConversationKind.DM else "conversation"
    return place.name or f"Unnamed {place.platform.title()} {what}"


def forget_names(tx: Tx, place: Place) -> None:
    """Its own, and that of who first wrote there. The next message brings them again."""
    tx.run("UPDATE places SET name = '' WHERE place_id = ?", place.place_id)
    channels.put_external(tx, place.place_id, title(structs.replace(place, name="")))
    seen = """conversation_id = ? AND account_id IN
              (SELECT account_id FROM provider_accounts WHERE ? IN (realm, account_id))"""
    key = (place.conversation_id, place.realm)
    tx.run(f"DELETE FROM sightings WHERE standing != 'declined' AND {seen}", *key)
    tx.run(f"UPDATE sightings SET name = '', sender_name = '' WHERE {seen}", *key)
    tx.publish(BridgesChanged())


def message(db: Db, place: Place, external_id: str) -> StoredMessage | None:
    sql = "SELECT * FROM external_messages WHERE place_id = ? AND external_id = ?"
    return db.one(StoredMessage, sql, place.place_id, external_id)


def messages_among(db: Db, source_event_ids: Iterable[int]) -> set[int]:
    """Those that are a revision of any message."""
    sql = "SELECT value FROM json_each(?) CROSS JOIN source_revisions ON source_event_id = value"
    return set(db.column(sql, as_json(list(source_event_ids))))


def message_of(db: Db, source_event_id: int) -> StoredMessage | None:
    """The message that this is any revision of."""
    return db.one(
        StoredMessage,
        """SELECT external_messages.* FROM source_revisions JOIN external_messages
           USING (message_key) WHERE source_event_id = ?""",
        source_event_id,
    )


def readable(db: Db, reader: Audience, source_event_id: int) -> tuple[Place, StoredMessage]:
    """What came to the bot's own account, or is in one of its Channels."""
    found = message_of(db, source_event_id)
    if found and may_read(db, reader, found):
        return get(db, found.place_id), found
    raise Refusal("not-found", "You have no message from another platform with that id.")


def may_read(db: Db, reader: Audience, stored: StoredMessage) -> bool:
    """Any audience but `home` has only its own conversation, less what the Human wrote there."""
    bot_id = reader.bot_id
    if not reader.is_home and (
        audiences.get(db, reader.audience_id).place_id != stored.place_id or is_humans(db, stored)
    ):
        return False
    sql = "SELECT files IS NOT NULL FROM deliveries WHERE message_key = ? AND bot_id = ?"
    return bool(db.value(sql, stored.message_key, bot_id)) or any(
        channels.find(db, channels.as_author(bot_id), each) for each in placed_in(db, stored)
    )


def is_humans(db: Db, stored: StoredMessage) -> bool:
    sql = "SELECT 1 FROM deliveries WHERE message_key = ? AND source_class = 'human-dm'"
    return bool(db.value(sql, stored.message_key))


def placed_in(db: Db, stored: StoredMessage) -> list[ChannelId]:
    sql = "SELECT channel_id FROM external_placements WHERE message_key = ?"
    return db.column(sql, stored.message_key)


def latest(db: Db, place: Place, limit: int) -> list[StoredMessage]:
    """Newest first."""
    sql = "SELECT * FROM external_messages WHERE place_id = ? ORDER BY message_key DESC LIMIT ?"
    return db.all(StoredMessage, sql, place.place_id, limit)


def beside(
    db: Db, place: Place, message_key: int, limit: int, *, later: bool
) -> list[StoredMessage]:
    """Those before or after a message, the nearest first."""
    side, order = (">", "ASC") if later else ("<", "DESC")
    sql = f"""SELECT * FROM external_messages WHERE place_id = ? AND message_key {side} ?
              ORDER BY message_key {order} LIMIT ?"""
    return db.all(StoredMessage, sql, place.place_id, message_key, limit)


def pass_chain(tx: Tx, place: Place, root_id: SourceEventId | None, hop: int) -> None:
    tx.run(
        "UPDATE places SET chain_root_id = ?, chain_hop = ?, chain_at = ? WHERE place_id = ?",
        root_id,
        hop,
        tx.now,
        place.place_id,
    )
