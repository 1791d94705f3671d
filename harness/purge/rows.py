"""Blanking purged Source Events, and taking what came of them out of the other rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product

from msgspec import json, structs

from harness.access import cards
from harness.assignments import reports
from harness.attachments import catalog
from harness.attention import inbox, moves
from harness.attention.records import Editor
from harness.attention.states import Move
from harness.audiences.records import Audience
from harness.cursors import END
from harness.ids import BotId, FileId, SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.posting import MessageRevised
from harness.messaging.records import AuthorKind
from harness.messaging.sources import SourceEvent
from harness.providers import outbox, revising
from harness.providers.records import IntentState
from harness.purge import logs, steps, targets
from harness.purge.passages import MARK, Passages, codes
from harness.purge.publications import EXCERPT_CHARACTERS, sign_of
from harness.purge.records import Match, Repeat
from harness.purge.renditions import is_message
from harness.purge.steps import Command
from harness.purge.targets import audiences_of, original_of, speaker_of
from harness.purge.trace import Choices, Publication, Trace
from harness.quoting import clip
from harness.schedules import calendar
from harness.search import index
from harness.sessions import ownership
from harness.store import tables
from harness.store.tables import AMONG
from harness.store.transaction import Argument, Db, Tx, as_json
from harness.words import Words

_PAGE = 200
MOST_LISTED = 1000
_MOST_LOOKED_UP = 20
_MOST_ANNOUNCED = 200


class Survey:
    """All in the database but logs. It adds what the reading turns have left there to the Trace.

    A copy is always taken out. A match in a place that is not known to have had the text from the
    message is only listed, and taken if the Human confirms its key.
    """

    def __init__(self, db: Db, trace: Trace, choices: Choices) -> None:
        self._db, self._trace, self._choices = db, trace, choices
        self.copies: dict[str, str] = {}  # The place of each, by its key.
        self.matches: dict[str, Match] = {}
        self.repeats: list[Repeat] = []
        self.commands: list[Command] = []  # For the tables, and not for Source Events.
        self.revised: list[tuple[SourceEvent, SourceEvent]] = []  # As it is, and as it is to be.
        self.whole_events: set[SourceEventId] = set()
        self.whole_intents: list[int] = []
        for key, (whose, excerpt) in trace.doubts.items():
            self.list_match(key, whose, excerpt)
        self._schedules()
        self._tables()
        self._events()

    @property
    def records(self) -> dict[str, int]:
        return dict(Counter(self.copies.values()))

    def list_match(self, key: str, whose: Audience | None, excerpt: str) -> None:
        if len(self.matches) < MOST_LISTED and not self._trace.target.takes_all_of(whose):
            bot_id = whose.bot_id if whose and whose.bot_id else None
            self.matches.setdefault(key, Match(key, key.partition(":")[0], bot_id, excerpt))

    def _scrubbed(
        self, key: str, whose: Audience | None, text: str, *, is_later: bool, hosts: bool = False
    ) -> str:
        """`is_later` says that its audience made it after seeing the text, if it has seen that."""
        trace, target = self._trace, self._trace.target

        def without(passages: Passages, text: str) -> str:
            return trace.scrubber(passages).scrub(text, hosts=hosts)

        if key in self._choices.also or key in trace.published:
            bare = without(target.words, text)
        elif is_later and whose in trace.audiences:
            bare = without(target.marks, text)
        else:
            bare = text
        if bare != text:
            self.copies[key] = key.partition(":")[0]
        left = trace.scrubber(trace.passages(whose))
        left.scrub(bare, hosts=hosts)
        if left.changed:
            self.list_match(key, whose, left.passages.excerpt(left.changed[0]))
        return bare

    def _schedules(self) -> None:
        for schedule_id in self._db.column("SELECT schedule_id FROM schedules"):
            if self._choices.takes_whole(self._trace, f"schedules:{schedule_id}"):
                self.commands.append(partial(_remove_schedule, schedule_id))

    def _tables(self) -> None:
        scope = self._trace.scope
        for table, rule in tables.declared().items():
            names = tables.key_of(self._db, table) if rule.quoting else []
            for column in rule.quoting:
                for old, bot_id, audience_id, made, *key in self._db.rows(
                    f"""SELECT {column}, {rule.made_by}, {rule.made_in}, {rule.made_at},
                               {", ".join(names)}
                        FROM {table} WHERE {column} != ?4
                        AND {1 if scope.is_thorough else rule.searched}""",
                    as_json(scope.bots),
                    scope.first_id,
                    as_json(scope.audiences),
                    MARK,
                ):
                    whose, row = Audience(bot_id, audience_id), dict(zip(names, key, strict=True))
                    new = self._of_column(table, column, key[0], whose, made, old)
                    if new != old:
                        self.commands.append(partial(_set_quoting, table, column, row, old, new))

    def _of_column(
        self, table: str, column: str, row: Argument, whose: Audience, made: float | None, old: str
    ) -> str:
        trace, rule = self._trace, tables.declared()[table]
        key = f"{rule.part_of or table}:{row!s}"
        signs = {(whose, made), (whose, sign_of(table, old))}
        if rule.goes_with_turn and not trace.commits.isdisjoint(signs):
            excerpt = clip(old, EXCERPT_CHARACTERS)
            trace.published.setdefault(key, Publication(table, whose, excerpt, made or 0))
        if self._choices.takes_whole(trace, key, 0 if table == "schedules" else made or 0):
            return self._taken_whole(table, column, row, old)
        if table == "session_inputs" and old != logs.ERASED_INPUT:
            sql = "SELECT session_id FROM session_inputs WHERE input_id = ?"
            session = ownership.get(self._db, self._db.value(sql, row))
            is_subtask = session.depth and session.root_id in trace.readers
            if is_subtask or logs.handed_in(trace, session.session_id, old) is not None:
                return logs.ERASED_INPUT
        if trace.target.takes_all_of(whose) or not trace.prefilter.passes(old):
            return old
        is_later = rule.is_always_later or (whose, old if made is None else made) in trace.copied
        return self._scrubbed(key, whose, old, is_later=is_later, hosts=rule.by_host)

    def _taken_whole(self, table: str, column: str, row: Argument, old: str) -> str:
        """Some rows have a command of their own, and their columns are left to that."""
        if (table, column) == ("outbox_intents", "text"):
            self.whole_intents.append(intent_id := int(str(row)))
            self.commands.append(partial(_blank_intent, intent_id))
        is_blank = old.startswith(MARK) and len(old) <= len(f"{MARK} abcd")
        if is_blank or table == "outbox_intents" or not tables.declared()[table].goes_with_turn:
            return old
        self._trace.renditions.add_phrase(old)  # The Host's notices repeat an Assignment's purpose.
        return MARK

    def _events(self) -> None:
        db, trace, target = self._db, self._trace, self._trace.target
        keys = {*trace.published, *(key for key, _ in self._choices.published)}
        rows = (key.removeprefix("source_events:") for key in keys)
        published = {SourceEventId(int(row)) for row in rows if row.isdigit()}
        selected = {event.source_event_id for event in target.events}
        sent = set(outbox.shown_as(db, self.whole_intents))
        _find_holders(db, trace)
        for event in sources.get_all(db, sorted((trace.holding | published | sent) - selected)):
            key = f"source_events:{event.source_event_id}"
            if event.source_event_id in sent or self._choices.takes_whole(
                trace, key, event.created_at
            ):
                self.whole_events.add(event.source_event_id)
            elif (bare := self._of_event(key, event)) != event:
                self.revised.append((event, bare))
                self.copies[key] = "messages" if _is_someones(event) else "source_events"
            elif (
                _is_someones(event)
                and len(self.repeats) < MOST_LISTED
                and target.marks.are_in(event.text)
            ):
                self.repeats.append(Repeat(event.source_event_id, target.marks.excerpt(event.text)))

    def _of_event(self, key: str, event: SourceEvent) -> SourceEvent:
        """A person's message is never changed, nor that of a bot that had not seen the text."""
        db, trace = self._db, self._trace
        original = original_of(db, event)
        is_later = original.source_event_id > trace.target.first_id
        if _is_someones(event):
            if original.author_kind is not AuthorKind.BOT or not is_later:
                return event
            if (author := speaker_of(db, original)) not in trace.audiences:
                return event
            text = self._scrubbed(key, author, event.text, is_later=True)
            return structs.replace(event, text=text)
        owners = audiences_of(db, event)
        owner = next((each for each in owners if each in trace.audiences), next(iter(owners), None))
        scrubbed = partial(self._scrubbed, key, owner, is_later=is_later)
        about, text = event.about, scrubbed(event.text)
        if not is_message(event):
            about = scrubbed(about, hosts=True)
        elif notice := (posted := timeline.decode_posted(about)).notice:
            options = tuple(map(scrubbed, notice.options))
            if options != notice.options:
                notice = structs.replace(notice, options=options)
                about = as_json(structs.replace(posted, notice=notice))
        return structs.replace(event, about=about, text=text)


def revise(db: Db, events: Sequence[tuple[SourceEvent, SourceEvent]]) -> Iterator[Command]:
    indexed_through = index.indexed_through(db)
    for number, (old, new) in enumerate(events):
        event_id = old.source_event_id
        *parts, last = index.in_parts(index.searchable(old))
        if event_id > indexed_through:  # It may be indexed between two parts.
            parts, last = [], Words(*map(" ".join, zip(*parts, last, strict=True)))
        for part in parts:
            yield partial(index.remove_part, source_event_id=event_id, part=part)
        yield partial(_rewrite, new, last, number >= len(events) - _MOST_ANNOUNCED)


def not_blank(trace: Trace, events: Sequence[SourceEvent]) -> list[SourceEvent]:
    return [event for event in events if _blanked(event, trace) != event]


def drop_files(events: Sequence[SourceEvent], file_ids: Sequence[FileId]) -> Iterator[Command]:
    """From the catalog, once their bytes are gone."""
    carrying = [each.source_event_id for each in events if targets.files_in([each])]
    for some in steps.batches(carrying, _PAGE):
        yield partial(catalog.erase, event_ids=some, file_ids=())
    for files in steps.batches(file_ids, _PAGE):
        yield partial(catalog.erase, event_ids=(), file_ids=files)


def blank(db: Db, trace: Trace, events: Sequence[SourceEvent]) -> Iterator[Command]:
    """The text goes last, since a purge that is cut short needs it to go on."""
    selected = {event.source_event_id for event in trace.target.events}
    for event in events:
        # A bot still has to hear that its Assignment has reported.
        if event.source_event_id in selected or is_message(event):
            bot_ids = [each.bot_id for each in audiences_of(db, event)]
            yield partial(_withdraw, event.source_event_id, bot_ids)
        yield partial(_detach, event.source_event_id)
    yield from revise(db, [(event, _blanked(event, trace)) for event in events])


def _find_holders(db: Db, trace: Trace) -> None:
    """Those before the message or outside the Scope are not read. The index finds repeats there."""
    scope, target = trace.scope, trace.target
    ends = [target.first_id, *[END] * (not scope.has_all_events)]
    for text in target.texts[:_MOST_LOOKED_UP] if trace.last_event < target.first_id else ():
        for sought, end in product((text, *islice(codes(text), _MOST_LOOKED_UP)), ends):
            trace.holding.update(index.sharing_start_of(db, sought, end))
    later, trace.last_event = scope.events(db, scope.bots, trace.last_event), sources.last_id(db)
    for some in steps.batches(later, _PAGE):
        sql = "SELECT source_event_id, about || text FROM source_events WHERE source_event_id"
        page = db.rows(f"{sql} {AMONG}", as_json(some))
        passing = (event_id for event_id, text in page if trace.prefilter.passes(text))
        trace.holding.update(
            event.source_event_id
            for event in sources.get_all(db, passing)
            if not _is_someones(event) or trace.target.words.are_in(event.text)
        )


def _is_someones(event: SourceEvent) -> bool:
    return is_message(event) and event.author_kind is not AuthorKind.SYSTEM


def _blanked(event: SourceEvent, trace: Trace) -> SourceEvent:
    if not is_message(event):
        about = json.decode(trace.scrubber(trace.target.words).scrub(event.about, hosts=True))
        about |= {key: MARK for key in ("purpose", "name") if key in about}  # A bot's words.
        return structs.replace(event, about=as_json(about), text=MARK)
    posted = timeline.decode_posted(event.about)
    envelope = structs.replace(
        posted,
        attachments=(),
        notice=posted.notice and structs.replace(posted.notice, options=()),
        external=posted.external and structs.replace(posted.external, files=(), answers=None),
    )
    return structs.replace(event, about=as_json(envelope), text=MARK)


def _rewrite(event: SourceEvent, old_words: Words, announce: bool, tx: Tx) -> None:
    index.remove(tx, event.source_event_id, old_words)
    sources.rewrite(tx, event)
    index.renew(tx, event.source_event_id)
    for channel_id in timeline.showing(tx, event) if announce else ():
        message_id = timeline.decode_posted(event.about).message_id
        if located := timeline.locate(tx, channel_id, message_id):
            (message,) = timeline.between(tx, channel_id, located[0], located[0])
            tx.publish(MessageRevised(channel_id, message))


def _withdraw(event_id: SourceEventId, bot_ids: list[BotId], tx: Tx) -> None:
    """What is purged wakes nobody, and no reply to it is sent."""
    for bot_id in dict.fromkeys(bot_ids):
        admissions = inbox.among(tx, bot_id, [event_id])
        moves.drop(tx, [each for each in admissions if each.state in Move.DROP.sources])
    sql = "SELECT intent_id FROM outbox_intents WHERE source_event_id = ?"
    for intent_id in tx.column(sql, event_id):
        _abandon(intent_id, tx)


def _detach(event_id: SourceEventId, tx: Tx) -> None:
    reports.drop_spilled(tx, [event_id])
    cards.blank(tx, [event_id])
    revising.close(tx, [event_id])
    for intent in outbox.carrying(tx, [sources.get(tx, event_id)]):
        _blank_intent(intent.intent_id, tx)


def _abandon(intent_id: int, tx: Tx) -> None:
    if (intent := outbox.find(tx, intent_id)) and intent.state in _UNSENT:
        outbox.move(tx, intent, _UNSENT[intent.state], "purged", "Its text was purged.")


_UNSENT = {IntentState.QUEUED: IntentState.ABANDONED, IntentState.SENDING: IntentState.UNKNOWN}


def _blank_intent(intent_id: int, tx: Tx) -> None:
    _abandon(intent_id, tx)
    outbox.blank_text(tx, outbox.get(tx, intent_id), MARK)


def _remove_schedule(schedule_id: str, tx: Tx) -> None:
    if schedule := calendar.find(tx, None, schedule_id):
        calendar.remove(tx, schedule, Editor.HUMAN)


def _set_quoting(
    table: str, column: str, row: dict[str, Argument], old: str, new: str, tx: Tx
) -> None:
    if table == "outbox_intents":
        _abandon(int(str(row["intent_id"])), tx)
    tables.set_quoting(tx, table, column, row, old, new)
