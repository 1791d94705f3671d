"""Forgetting one conversation: all that bots keep of its people, besides what they wrote.

Its messages are an ordinary purge's target, which follows their text. The rest goes whole.
"""

from functools import partial

from msgspec import structs

from harness.access import approvals, reach
from harness.assignments import directory
from harness.attachments import catalog, content
from harness.attention import inbox, moves
from harness.attention.records import Editor
from harness.audiences import registry as audiences
from harness.audiences.records import Audience, Visitors
from harness.bots import registry as bots
from harness.deadlines import timetable
from harness.errors import Refusal
from harness.home import Home
from harness.ids import ChannelId, SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.records import AuthorKind
from harness.orchestration import access_changes, decisions
from harness.providers import accounts, outbox, places
from harness.providers.records import Place
from harness.purge import erasing, steps
from harness.purge.ledger import ConversationStamp
from harness.purge.passages import MARK
from harness.purge.records import Forgotten
from harness.purge.steps import Command, Step
from harness.quoting import clip
from harness.schedules import calendar
from harness.search import index
from harness.store.tables import AMONG
from harness.store.transaction import Db, Tx, as_json
from harness.words import words_of


def place_of(db: Db, named: str) -> Place:
    """By the id of one of its audiences, or as `ACCOUNT/CONVERSATION`."""
    account, slash, conversation_id = named.partition("/")
    if not slash:
        return places.get(db, audiences.get(db, named).place_id)
    if place := places.find(db, accounts.get(db, account), conversation_id):
        return place
    raise Refusal(
        "not-found",
        f"No message of the conversation {clip(conversation_id, 80)!r} is kept. See "
        "`botharness provider show`.",
    )


def stamp(db: Db, place_id: ChannelId) -> ConversationStamp:
    """As it is now. Whoever writes there later is a new guest."""
    sql = "SELECT audience_id FROM audiences WHERE place_id = ?"
    last_intent = db.value("SELECT coalesce(max(intent_id), 0) FROM outbox_intents")
    return ConversationStamp(
        place_id, tuple(db.column(sql, place_id)), sources.last_id(db), last_intent
    )


def audiences_of(db: Db, conversation: ConversationStamp) -> list[Visitors]:
    """Those that this database has, open or closed."""
    sql = f"SELECT * FROM audiences WHERE audience_id {AMONG}"
    return db.all(Visitors, sql, as_json(conversation.audiences))


def messages(db: Db, conversation: ConversationStamp) -> set[SourceEventId]:
    """What was written there, and what bots passed on from there."""
    return {*_written(db, conversation), *_said_via(db, conversation, AuthorKind.BOT)}


def describe(db: Db, conversation: ConversationStamp) -> Forgotten:
    place, theirs = places.get(db, conversation.place_id), audiences_of(db, conversation)
    ids, own = as_json(conversation.audiences), f"audience_id {AMONG} AND audience_id != 'home'"
    sessions, assignments, schedules = (
        db.value(f"SELECT count(*) FROM {table} WHERE {own}", ids)
        for table in ("sessions", "assignments", "schedules")
    )
    return Forgotten(
        platform=place.platform,
        name=places.title(place),
        bots=sorted(bots.names(db, {each.bot_id for each in theirs}).values()),
        audience_ids=list(conversation.audiences),
        sessions=sessions,
        assignments=assignments,
        schedules=schedules,
        sends=len(outbox.sent_to(db, place, conversation.last_intent)),
    )


def close(tx: Tx, conversation: ConversationStamp) -> None:
    """Raise every stop fence. Repeating it is harmless."""
    for visitors in audiences_of(tx, conversation):
        if visitors.closed_at is None:
            moves.drop(tx, access_changes.close(tx, visitors.audience))


def has_stopped(db: Db, conversation: ConversationStamp) -> bool:
    return not db.value(
        f"""SELECT 1 FROM background_calls WHERE audience_id {AMONG} UNION ALL
            SELECT 1 FROM assignments WHERE {directory.ACTIVE} AND audience_id {AMONG}""",
        as_json(conversation.audiences),
    )


def erase(db: Db, home: Home, conversation: ConversationStamp) -> list[Step]:
    """After its messages are purged, in a database that may be from before it was closed."""
    if not db.value("SELECT 1 FROM places WHERE place_id = ?", conversation.place_id):
        return []
    place = places.get(db, conversation.place_id)
    sent = outbox.sent_to(db, place, conversation.last_intent)
    ids = [*messages(db, conversation), *_said_via(db, conversation, AuthorKind.SYSTEM)]
    planned = steps.commands(
        [
            partial(close, conversation=conversation),
            *(partial(_blank_sent, each.intent_id) for each in sent),
            *(partial(_blank_names, each) for each in ids),
            partial(places.forget_names, place=place),
        ]
    )
    for visitors in audiences_of(db, conversation):
        planned += _erase_audience(db, home, visitors.audience, [each.intent_id for each in sent])
    return planned


def _erase_audience(db: Db, home: Home, audience: Audience, sent: list[int]) -> list[Step]:
    """Files first, since afterwards nothing names them."""
    owned = db.column("SELECT file_id FROM attachments WHERE owner_id = ?", audience.audience_id)
    file_ids = catalog.only_in(db, owned, (), sent)
    paths = [
        *(content.path_of(home, each) for each in file_ids),
        home.audience(*audience),
        reach.scratches(home, audience),
        *map(home.output, erasing.sessions_of(db, *audience)),
    ]
    commands: list[Command] = [
        *(partial(catalog.erase, event_ids=(), file_ids=[each]) for each in file_ids),
        partial(_end_waiting, audience),
        *erasing.most_of(db, *audience),
        partial(_erase_rest, audience),
    ]
    return [*steps.chores(steps.removals(paths)), *steps.commands(commands)]


def _blank_sent(intent_id: int, tx: Tx) -> None:
    outbox.blank(tx, [outbox.get(tx, intent_id)], MARK)


def _end_waiting(audience: Audience, tx: Tx) -> None:
    for schedule in calendar.of(tx, audience):
        calendar.remove(tx, schedule, Editor.HUMAN)
    approvals.forget_sessions(tx, audience, erasing.sessions_of(tx, *audience))
    sql = "admissions WHERE audience_id = ? AND audience_id != 'home' AND deferred_until NOT NULL"
    for admission in inbox.select(tx, sql, audience.audience_id):
        decisions.DEFERRAL.clear(tx, f"{audience.bot_id} {admission.source_event_id}")
    timetable.clear_all_of(tx, str(audience))


def _erase_rest(audience: Audience, tx: Tx) -> None:
    erasing.the_rest(tx, *audience)
    tx.publish(audiences.AudiencesChanged(audience.bot_id))
    tx.publish(moves.AdmissionsMoved(audience.bot_id, ()))


def _blank_names(event_id: SourceEventId, tx: Tx) -> None:
    """Of its people and of itself. The Host's notices about it lose their text too."""
    event = sources.get(tx, event_id)
    posted = timeline.decode_posted(event.about)
    external, via = posted.external, posted.via
    nameless = structs.replace(
        posted,
        external=external and structs.replace(external, conversation=MARK, sender=MARK),
        via=via and structs.replace(via, conversation=MARK),
    )
    is_notice = event.author_kind is AuthorKind.SYSTEM
    text = MARK if is_notice else event.text
    sources.rewrite(tx, structs.replace(event, about=as_json(nameless), text=text))
    if is_notice:
        outbox.blank(tx, outbox.carrying(tx, [event]), MARK)
        index.remove(tx, event_id, words_of(index.searchable(event)))
        index.renew(tx, event_id)


def _written(db: Db, conversation: ConversationStamp) -> list[SourceEventId]:
    return db.column(
        """SELECT source_event_id FROM external_messages CROSS JOIN source_revisions
           USING (message_key) WHERE place_id = ?1 AND source_event_id <= ?2
           UNION SELECT source_event_id FROM placements
           WHERE channel_id = ?1 AND source_event_id <= ?2""",
        conversation.place_id,
        conversation.last_event,
    )


def _said_via(db: Db, conversation: ConversationStamp, by: AuthorKind) -> list[SourceEventId]:
    return db.column(
        f"""SELECT source_event_id FROM source_events INDEXED BY said_via
            WHERE author_kind = ?2 AND channel_id NOT NULL AND instr(about, '"via":')
            AND about ->> '$.via.audience_id' {AMONG}""",
        as_json(conversation.audiences),
        by,
    )
