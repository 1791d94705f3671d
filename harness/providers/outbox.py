"""Outbox Intents: what a bot wants sent, stored before any call is made."""

import secrets
from collections.abc import Iterable, Sequence

from harness import cursors
from harness.attachments import catalog
from harness.attention import inbox
from harness.attention.records import Cause
from harness.audiences import registry as audiences
from harness.audiences.records import Access, Audience
from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most, require_text
from harness.ids import BotId, MessageId, SourceEventId
from harness.messaging import attached, channels, posting, timeline
from harness.messaging.records import MAX_MESSAGE_CHARACTERS, Revision
from harness.messaging.sources import SourceEvent
from harness.providers import accounts, askers, authority, growing, hearing, places
from harness.providers.accounts import BridgesChanged
from harness.providers.places import StoredMessage
from harness.providers.records import (
    ANY_CONVERSATION,
    Buttons,
    ConversationGrant,
    Intent,
    IntentKind,
    IntentPage,
    IntentState,
    Place,
    Settlement,
)
from harness.providers.wire import ConversationKind, Route
from harness.quoting import clip
from harness.store.transaction import Argument, Db, Fact, Tx, as_json

MAX_OPEN = 500  # Of one account,
MAX_OPEN_OF_VISITORS = 400  # how many of them guests and members can take,
MAX_OPEN_OF_ONE = 50  # and how many a single one.

OPEN = "outbox_intents INDEXED BY open_intents WHERE state IN ('queued', 'sending')"

SETTLEMENTS: dict[IntentState, tuple[Settlement, ...]] = {
    IntentState.UNKNOWN: tuple(Settlement),
    IntentState.FAILED: (Settlement.SEND_AGAIN, Settlement.ABANDON),
    IntentState.QUEUED: (Settlement.ABANDON,),
}
ITEM_KINDS = {IntentState.UNKNOWN: "unknown-outcome", IntentState.FAILED: "send-failed"}


class OutboxMoved(Fact, frozen=True):
    account_id: str


def reply(
    tx: Tx,
    bot_id: BotId,
    cause: Cause,
    source_event_id: int,
    text: str,
    file_id: str | None = None,
    *,
    approved: bool = False,
) -> Intent:
    """The route is the source's own, and the identity the bot's own."""
    audience = Audience(bot_id, cause.audience_id)
    place, stored = places.readable(tx, audience, source_event_id)
    granted = _answerable(tx, bot_id, place)
    is_reminder = askers.reminds_of(tx, inbox.observed(tx, audience), source_event_id)
    if not is_reminder and (refusal := staleness(stored, source_event_id)):
        raise refusal
    if not approved and needs_approval(tx, audience, place):
        raise Refusal(
            "approval-needed",
            "Only the Human can let you write in that conversation from here. To ask them, call "
            f"bridge_reply with source_event_id {source_event_id}.",
        )
    route, source_id = stored.route(place), SourceEventId(source_event_id)
    if is_reminder:
        return _add(tx, bot_id, cause, granted, route, None, text, file_id, IntentKind.FOLLOW_UP)
    return _add(tx, bot_id, cause, granted, route, source_id, text, file_id)


def note_approved(tx: Tx, intent: Intent) -> None:
    tx.run("UPDATE outbox_intents SET approved = 1 WHERE intent_id = ?", intent.intent_id)


def has_lost_access(db: Db, intent: Intent) -> bool:
    """Whether it was written for people who may no longer know all that its writer does."""
    if not intent.audience.is_home:
        return not audiences.is_open(db, intent.audience)
    granted = authority.find(db, intent.grant_id)
    if granted is None or granted.can_post or intent.kind.is_hosts:
        return False
    sql = "SELECT approved FROM outbox_intents WHERE intent_id = ?"
    is_home = hearing.under(db, granted, intent.conversation_id) is Access.HOME
    return not (is_home or db.value(sql, intent.intent_id))


def needs_approval(db: Db, speaker: Audience, place: Place) -> bool:
    """`home` knows what the people of any other audience may not."""
    if not speaker.is_home:
        return False
    granted = _answerable(db, speaker.bot_id, place)
    access = hearing.under(db, granted, place.conversation_id)
    return access is not Access.HOME and not granted.can_post


def follow_up(tx: Tx, bot_id: BotId, cause: Cause, text: str, file_id: str | None = None) -> Intent:
    """In a guest's or a member's own conversation, in answer to no message: a reminder, say."""
    place = places.get(tx, audiences.get(tx, cause.audience_id).place_id)
    granted = _answerable(tx, bot_id, place)
    route = Route(place.conversation_id)
    return _add(tx, bot_id, cause, granted, route, None, text, file_id, IntentKind.FOLLOW_UP)


def copy(
    tx: Tx,
    bot_id: BotId,
    cause: Cause,
    granted: ConversationGrant,
    route: Route,
    message_id: MessageId,
    text: str,
    file_id: str | None,
) -> Intent:
    """Of the bot's message in its DM, for the Human's own DM on a platform."""
    return _add(tx, bot_id, cause, granted, route, None, text, file_id, IntentKind.COPY, message_id)


def from_host(
    tx: Tx,
    audience: Audience,
    granted: ConversationGrant,
    route: Route,
    text: str,
    kind: IntentKind = IntentKind.LINE,
    message_id: MessageId | None = None,
) -> Intent | None:
    """None if too many sends are waiting."""
    if _is_full(tx, granted.account_id, audience):
        return None
    bot_id, text = audience.bot_id, clip(text, MAX_MESSAGE_CHARACTERS)
    cause = Cause(bots.dm_id(bot_id), SourceEventId(0), 0, audience.audience_id)
    return _add(tx, bot_id, cause, granted, route, None, text, None, kind, message_id)


def with_buttons(db: Db, account_id: str) -> list[Intent]:
    sql = """SELECT * FROM outbox_intents INDEXED BY intents_with_buttons
             WHERE buttons NOT NULL AND account_id = ?"""
    return db.all(Intent, sql, account_id)


def set_buttons(tx: Tx, intent: Intent, buttons: Buttons | None) -> None:
    tx.run("UPDATE outbox_intents SET buttons = ? WHERE intent_id = ?", buttons, intent.intent_id)
    tx.publish(OutboxMoved(intent.account_id))


def any_receipt(tx: Tx, intent: Intent) -> str:
    """An id by which a reply can name it. One is made up if the platform has given none yet."""
    receipt: str = tx.value(
        """UPDATE outbox_parts SET external_id = coalesce(external_id, ?)
           WHERE intent_id = ? AND number = 0 RETURNING external_id""",
        places.unanswerable(intent.key),
        intent.intent_id,
    )
    return receipt


def last_part(db: Db, intent: Intent) -> tuple[str, str] | None:
    """Its id on the platform and its text, if it has arrived."""
    sql = """SELECT external_id, text FROM outbox_parts
             WHERE intent_id = ? AND number = ? AND external_id NOT NULL"""
    return next(iter(db.rows(sql, intent.intent_id, (intent.part_count or 0) - 1)), None)


def _answerable(db: Db, bot_id: BotId, place: Place) -> ConversationGrant:
    if place.kind is ConversationKind.FEED:
        raise Refusal("read-only", "A webhook cannot be answered. Tell the Human, if need be.")
    return authority.own_grant(db, bot_id, place)


def post(
    tx: Tx, bot_id: BotId, cause: Cause, target: str, text: str, file_id: str | None = None
) -> Intent:
    """`target` is an account's id and a conversation's, with a slash between."""
    account_id, _, conversation_id = target.partition("/")
    granted = authority.covering(tx, account_id, conversation_id)
    if not (
        granted
        and granted.can_post
        and conversation_id not in ("", ANY_CONVERSATION)
        and accounts.stored(tx, account_id).bot_id == bot_id
    ):
        raise Refusal("not-granted", "You may not post there unasked. See bridge_targets.")
    require_at_most(200, conversation_id, "The conversation's id")
    return _add(tx, bot_id, cause, granted, Route(conversation_id), None, text, file_id)


def staleness(stored: StoredMessage, source_event_id: int) -> Refusal | None:
    if stored.revision is Revision.RECALLED:
        return Refusal("source-revised", "That message has been recalled, so it gets no reply.")
    if stored.revision is Revision.CONFLICT:
        return Refusal(
            "source-conflict",
            "That message has two edits in no known order. bridge_context may settle that.",
        )
    if stored.head_id != source_event_id and stored.revision is not Revision.UPDATED:
        return Refusal(
            "source-revised",
            f"That message has been edited. Read {stored.head_id} and answer that instead.",
            current=stored.head_id,
        )
    return None


def settle(tx: Tx, intent: Intent, how: Settlement) -> Intent:
    """The Human's word on a send whose outcome is unknown, that failed, or that still waits."""
    if how not in SETTLEMENTS.get(intent.state, ()):
        raise Refusal("conflict", f"That send is {intent.state}. Nothing was changed.")
    if how is Settlement.ARRIVED:
        return advance(tx, intent, None)
    if how is Settlement.SEND_AGAIN:
        return move(tx, intent, IntentState.QUEUED, started_at=None, attempts=0, not_before=0)
    return move(tx, intent, IntentState.ABANDONED, intent.code, intent.detail)


def advance(tx: Tx, intent: Intent, external_id: str | None) -> Intent:
    """Its next part has arrived."""
    sql = "UPDATE outbox_parts SET external_id = ? WHERE intent_id = ? AND number = ?"
    tx.run(sql, external_id, intent.intent_id, intent.parts_sent)
    if not intent.parts_sent and intent.kind in (IntentKind.OWN, IntentKind.FOLLOW_UP):
        _show_sent(tx, intent)
    sent = intent.parts_sent + 1
    state = IntentState.SENT if sent == intent.part_count else IntentState.QUEUED
    return move(tx, intent, state, parts_sent=sent, started_at=None, attempts=0, not_before=0)


def move(
    tx: Tx,
    intent: Intent,
    state: IntentState,
    code: str | None = None,
    detail: str | None = None,
    **columns: Argument,
) -> Intent:
    is_open = state in (IntentState.QUEUED, IntentState.SENDING)
    columns |= {"state": state, "code": code, "detail": detail and clip(detail, 1000)}
    columns["settled_at"] = None if is_open else tx.now
    assignments = ", ".join(f"{name} = ?" for name in columns)
    (moved,) = tx.all(
        Intent,
        f"UPDATE outbox_intents SET {assignments} WHERE intent_id = ? RETURNING *",
        *columns.values(),
        intent.intent_id,
    )
    _announce(tx, moved)
    return moved


def find(db: Db, intent_id: int) -> Intent | None:
    return db.one(Intent, "SELECT * FROM outbox_intents WHERE intent_id = ?", intent_id)


def get(db: Db, intent_id: int, sender: Audience | None = None) -> Intent:
    found = find(db, intent_id)
    if found is None or sender not in (None, found.audience):
        raise Refusal("not-found", "The Outbox has no such send. List it to find the id.")
    return found


def page(db: Db, bot_id: BotId | None, limit: int, cursor: str | None) -> IntentPage:
    """Newest first."""
    query = f"outbox {bot_id}"
    found = db.all(
        Intent,
        f"""SELECT * FROM outbox_intents WHERE {"bot_id = ?" if bot_id else "? IS NULL"}
            AND intent_id < ? ORDER BY intent_id DESC LIMIT ?""",
        bot_id,
        cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END,
        limit + 1,
    )
    return IntentPage(*cursors.cut(found, limit, query, lambda each: each.intent_id))


def latest(db: Db, sender: Audience, limit: int) -> list[Intent]:
    """The bot's own, newest first."""
    sql = """SELECT * FROM outbox_intents WHERE bot_id = ? AND audience_id = ?
             AND kind NOT IN ('notice', 'line') ORDER BY intent_id DESC LIMIT ?"""
    return db.all(Intent, sql, *sender, limit)


def has_reply(db: Db, bot_id: BotId, source_event_id: SourceEventId) -> bool:
    sql = """SELECT 1 FROM outbox_intents INDEXED BY intents_by_source
             WHERE source_event_id = ? AND bot_id = ?"""
    return bool(db.value(sql, source_event_id, bot_id))


def has_line_about(db: Db, audience: Audience, message_id: MessageId) -> bool:
    sql = """SELECT 1 FROM outbox_intents INDEXED BY intents_by_message
             WHERE kind = 'line' AND message_id = ? AND bot_id = ? AND audience_id = ?"""
    return bool(db.value(sql, message_id, *audience))


def unfinished(db: Db) -> list[Intent]:
    return db.all(Intent, "SELECT * FROM outbox_intents WHERE state IN ('queued', 'sending')")


def sent_to(db: Db, place: Place, last_id: int) -> list[Intent]:
    """By any bot, up to that id, whatever became of them."""
    return db.all(
        Intent,
        """SELECT * FROM outbox_intents WHERE conversation_id = ? AND intent_id <= ? AND account_id
           IN (SELECT account_id FROM provider_accounts WHERE ? IN (realm, account_id))""",
        place.conversation_id,
        last_id,
        place.realm,
    )


def carrying(db: Db, events: Iterable[SourceEvent]) -> list[Intent]:
    """The sends that are these very messages of bots and of the Host, on a platform."""
    posted = (timeline.decode_posted(each.about) for each in events if each.channel_id)
    sql = """SELECT outbox_intents.* FROM json_each(?) CROSS JOIN outbox_intents
             ON message_id = value WHERE kind != 'line'"""
    return db.all(Intent, sql, as_json([each.message_id for each in posted]))


def shown_as(db: Db, intent_ids: Sequence[int]) -> list[SourceEventId]:
    """The messages that these sends are, in a place's Channel or the bot's DM."""
    return db.column(
        """SELECT placements.source_event_id FROM json_each(?) CROSS JOIN outbox_intents
           ON intent_id = value CROSS JOIN placements USING (message_id) WHERE kind != 'line'""",
        as_json(intent_ids),
    )


def blank(tx: Tx, intents: Sequence[Intent], mark: str) -> None:
    """They lose their text and their file, and none is sent or asks the Human any more."""
    for intent in intents:
        state = IntentState.SENT if intent.state is IntentState.SENT else IntentState.ABANDONED
        blank_text(tx, move(tx, intent, state, "purged"), mark)


def blank_text(tx: Tx, intent: Intent, mark: str) -> None:
    """Of one that is not being sent. It loses its file too, and what a platform said about it."""
    detail = intent.detail if intent.code == "purged" else None
    move(tx, intent, intent.state, intent.code, detail, text=mark, file_id=None)
    sql = "UPDATE outbox_parts SET text = ? WHERE intent_id = ? AND text IS NOT NULL"
    tx.run(sql, mark, intent.intent_id)
    sql = "SELECT 1 FROM outbox_intents WHERE file_id = ?"
    if intent.file_id and not tx.value(sql, intent.file_id):
        catalog.stop_keeping(tx, intent.file_id)


def troubled(db: Db) -> list[Intent]:
    return db.all(
        Intent,
        """SELECT * FROM outbox_intents INDEXED BY troubled_intents
           WHERE state IN ('unknown-outcome', 'failed') AND NOT dismissed""",
    )


def item_id(intent: Intent) -> str:
    return f"{ITEM_KINDS[intent.state]}:{intent.intent_id}"


def has_open(db: Db, account_id: str, conversation_id: str) -> bool:
    sql = f"SELECT 1 FROM {OPEN} AND account_id = ? AND conversation_id = ? LIMIT 1"
    return bool(db.value(sql, account_id, conversation_id))


def count_open(db: Db, account_id: str) -> int:
    count: int = db.value(f"SELECT count(*) FROM {OPEN} AND account_id = ?", account_id)
    return count


def _is_full(db: Db, account_id: str, audience: Audience) -> bool:
    if audience.is_home:
        return count_open(db, account_id) >= MAX_OPEN
    sql = f"SELECT count(*) FROM {OPEN} AND account_id = ? AND audience_id = ?"
    own: int = db.value(sql, account_id, audience.audience_id)
    return own >= MAX_OPEN_OF_ONE or count_open(db, account_id) >= MAX_OPEN_OF_VISITORS


def _add(
    tx: Tx,
    bot_id: BotId,
    cause: Cause,
    granted: ConversationGrant,
    route: Route,
    source_event_id: SourceEventId | None,
    text: str,
    file_id: str | None,
    kind: IntentKind = IntentKind.OWN,
    message_id: MessageId | None = None,
) -> Intent:
    (require_at_most if file_id else require_text)(MAX_MESSAGE_CHARACTERS, text, "The message")
    audience = Audience(bot_id, cause.audience_id)
    if _is_full(tx, granted.account_id, audience):
        raise Refusal("too-many-requests", "Too many of your sends are waiting. Send no more now.")
    if file_id:
        catalog.keep(tx, attached.get(tx, channels.as_reader(audience), file_id))
    (intent,) = tx.all(
        Intent,
        """INSERT INTO outbox_intents (bot_id, audience_id, account_id, grant_id, conversation_id,
               thread_id, reply_to, source_event_id, root_id, hop, file_id, state, token,
               created_at, text, kind, message_id)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?, ?) RETURNING *""",
        *audience,
        granted.account_id,
        granted.grant_id,
        route.conversation_id,
        route.thread_id,
        route.reply_to,
        source_event_id,
        cause.root_id,
        cause.hop,
        file_id,
        secrets.token_hex(9),
        tx.now,
        text,
        kind,
        message_id,
    )
    if accounts.is_for_api(granted.account_id):  # Its client fetches it from the place's Channel.
        return advance(tx, move(tx, intent, IntentState.SENDING, part_count=1), None)
    if text.strip() and not kind.is_hosts:
        growing.claim(tx, intent)
    _announce(tx, intent)
    return intent


def _show_sent(tx: Tx, intent: Intent) -> None:
    """In the place's Channel, unless nobody has ever written there."""
    if place := places.find(tx, accounts.stored(tx, intent.account_id), intent.conversation_id):
        file = catalog.find(tx, intent.file_id) if intent.file_id else None
        files = (file.attachment,) if file else ()
        shown = posting.place_sent(tx, place.place_id, intent.audience, intent.text, files)
        sql = "UPDATE outbox_intents SET message_id = ? WHERE intent_id = ?"
        tx.run(sql, shown, intent.intent_id)


def _announce(tx: Tx, intent: Intent) -> None:
    tx.publish(OutboxMoved(intent.account_id))
    tx.publish(BridgesChanged())
