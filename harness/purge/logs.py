"""Following what is purged through the Session logs. Every event stays, so a call keeps its result.

The logs of the Scope are read together, in the order that they were written. A turn has *read* a
message from the event on in which the Host delivered it or the Session wrote it. From there to its
end, the turn loses all that it produced, and the Session loses every later summary.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

import msgspec
from msgspec import structs

from harness.audiences.records import Audience
from harness.ids import BotId, SessionId
from harness.messaging import sources
from harness.messaging.records import AuthorKind
from harness.purge import targets
from harness.purge.passages import MARK, MINTED
from harness.purge.publications import Publications, fields_of
from harness.purge.renditions import TOO_FAR
from harness.purge.scrubber import Scrubber
from harness.purge.targets import Target
from harness.purge.trace import Edit, ReadingSession, Trace
from harness.quoting import from_host, is_from_host, quoted
from harness.sessions import ownership, parts, stored
from harness.sessions.events import (
    Block,
    Entry,
    EpochStarted,
    Event,
    Forgot,
    Input,
    InputCause,
    Outcome,
    Reasoning,
    Replaced,
    Response,
    ToolCall,
    ToolResult,
    TurnEnded,
)
from harness.sessions.records import Session
from harness.sessions.stored import Stored
from harness.store.tables import AMONG
from harness.store.transaction import Db, as_json

ERASED_INPUT = f"{from_host('A purge has removed this input.')}\n\n{MARK}"

_ERASED_RESULT = quoted({"purged": "The call was made. Its arguments and result are purged."})

_decode = msgspec.json.Decoder[Event](Event).decode


def last_row_before(db: Db, target: Target) -> int:
    """No event up to this row id can have read it. They were logged with an earlier message."""
    for event_id in db.column(
        """SELECT source_event_id FROM source_events WHERE source_event_id < ? AND author_kind = ?
           AND channel_id IS NOT NULL AND created_at != ? ORDER BY source_event_id DESC LIMIT 1""",
        target.first_id,
        AuthorKind.BOT,
        target.events[0].created_at,
    ):
        event = sources.get(db, event_id)
        for session_id in db.column(
            """SELECT session_id FROM sessions WHERE bot_id = ? AND audience_id = ?
               AND role = 'orchestrator' ORDER BY retired, created_at DESC""",
            *targets.speaker_of(db, event),
        ):
            if found := stored.logged_at(db, session_id, event.created_at):
                return found.row_id
    return 0


def follow(db: Db, trace: Trace) -> None:
    """Take the Trace to the newest event."""
    follower = _Follower(trace, Publications(db, trace))
    while not _read_on(db, trace, follower):
        pass
    trace.last_row = max(trace.last_row, stored.newest_row_id(db))
    # A backup may have left the Sessions out, and the Inbox still knows who read what.
    rows = db.rows(
        f"""SELECT DISTINCT bot_id, audience_id FROM bots CROSS JOIN admissions USING (bot_id)
            WHERE source_event_id {AMONG} AND observed_at IS NOT NULL""",
        trace.target.ids,
    )
    trace.audiences.update(Audience(*row) for row in rows)


def _read_on(db: Db, trace: Trace, follower: "_Follower") -> bool:
    """Returns whether it came to the end. It stops where other logs are to be read."""
    scope, session_of = trace.scope, cache(partial(ownership.get, db))
    known = None if scope.has_all_logs else len(scope.audiences)
    for row in stored.everywhere(db, trace.last_row, scope.sessions(db)):
        trace.active.add((session := session_of(row.session_id)).root_id)
        if follower.watches(session, row) or trace.prefilter.passes(row.event):
            follower.take(session, row, _decode(row.event))
        trace.last_row = row.row_id
        if session.audience not in scope.audiences:
            scope.room -= len(row.event)
        if not scope.has_all_logs and len(scope.audiences) != known:
            return False
    return True


def prompts_of(db: Db, trace: Trace, bot_id: BotId) -> Iterator[Edit]:
    """For a persona that loses a passage. Its Sessions may have had that before the message."""
    for session_id in db.column("SELECT session_id FROM sessions WHERE bot_id = ?", bot_id):
        for row in stored.read(db, session_id, """event GLOB '{"type":"epoch-started"*'"""):
            epoch = _decode(row.event)
            assert isinstance(epoch, EpochStarted)
            if (system := trace.target.marks.scrub(epoch.system)) != epoch.system:
                yield _edit(row, structs.replace(epoch, system=system))


class _Follower:
    def __init__(self, trace: Trace, publications: Publications) -> None:
        self._trace = trace
        self._publications = publications

    def watches(self, session: Session, row: Stored) -> bool:
        """Whether an event may matter without holding a copy or an id."""
        trace = self._trace
        reader = trace.readers.get(session.session_id) or trace.readers.get(session.root_id)
        if reader and (reader.hops is not None or row.event.startswith(_OF_THE_CONTEXT)):
            return True
        is_busy = session.session_id in trace.copying or trace.handed.get(session.session_id)
        return bool(is_busy) or row.at in trace.target.writers

    def take(self, session: Session, row: Stored, event: Event) -> None:
        trace, audience = self._trace, session.audience
        reader = trace.readers.get(session.session_id)
        if isinstance(event, Forgot):
            if reader:  # What an earlier purge took out of the context must not come back.
                reader.since = min(reader.since, event.since)
            return
        if session.session_id in trace.copying and not isinstance(event, Response):
            self._publications.note_copy(audience, row.at)
        if isinstance(event, Response | TurnEnded):
            trace.copying.discard(session.session_id)
        found = trace.scrubber(trace.target.words if reader else trace.target.marks)
        bare = self._scrubbed(session, event, found)
        hops = self._hops(session, row, event, found)
        if hops < TOO_FAR and (bare != event or not trace.is_carried_out):
            reader = self._reads(session, row, hops, is_turn=not isinstance(event, Replaced))
            bare = self._scrubbed(session, event, found := trace.scrubber(trace.target.words))
        if reader and isinstance(bare, Replaced):
            bare = structs.replace(bare, entries=tuple(map(_without_summary, bare.entries)))
        elif reader and reader.hops is not None:
            reader.turns.add(row.turn)
            self._publications.note(session, row, event, reader.hops)
            bare = without_output(bare)
            if session.depth and isinstance(event, Input) and event.cause is InputCause.REQUEST:
                trace.erased_inputs.add(event.text)  # Its parent wrote it.
                bare = structs.replace(event, text=ERASED_INPUT)
            # A turn that is tried again goes on from the one that failed.
            if isinstance(event, TurnEnded) and event.outcome is not Outcome.FAILED:
                reader.hops = None
        if bare == event:
            return
        if any(each.bot_id in found.speakers for each in trace.audiences):
            self._publications.note_audience(audience)
        self._publications.note_copy(audience, row.at)
        if isinstance(event, Response) and found.changed:
            trace.copying.add(session.session_id)
        if audience in trace.audiences or (found.hops is not None and not found.changed):
            trace.edits.append(_edit(row, bare))
            trace.copied.update((audience, each) for each in found.changed)
        elif found.changed:
            is_prompt = isinstance(event, EpochStarted)  # It shares the fate of the persona.
            key = f"bots:{session.bot_id}" if is_prompt else f"sessions:{session.session_id}"
            trace.doubts.setdefault(key, (audience, found.passages.excerpt(found.changed[0])))
            trace.doubtful[key].append(_edit(row, bare))
            if found.hops is not None:
                nothing = trace.scrubber(targets.NO_PASSAGES)
                trace.edits.append(_edit(row, self._scrubbed(session, event, nothing)))

    def _reads(self, session: Session, row: Stored, hops: int, *, is_turn: bool) -> ReadingSession:
        trace = self._trace
        self._publications.note_audience(session.audience)
        if session.session_id not in trace.readers:
            trace.readers[session.session_id] = ReadingSession(session, row.seq)
            self._publications.note_reader(session, row)
        reader = trace.readers[session.session_id]
        reader.is_told = False
        if is_turn:
            reader.hops = hops if reader.hops is None else min(hops, reader.hops)
        return reader

    def _hops(self, session: Session, row: Stored, event: Event, found: Scrubber) -> int:
        """Of the nearest purged thing that this event shows to the Session."""
        trace, known = self._trace, self._trace.renditions
        shown = [found.hops]
        if session.depth and (root := trace.readers.get(session.root_id)):
            shown.append(0 if isinstance(event, Replaced) and row.seq == 1 else root.hops)
        match event:
            case Input():
                shown += map(known.events.get, event.sources)
            case ToolResult():
                shown += map(known.events.get, event.taken)
            case Response():
                for call in event.calls:
                    shown += map(known.files.get, MINTED.findall(call.arguments))
                    named = fields_of(call.arguments).get("source_event_id")
                    if call.name == "bridge_attachment_save":
                        with suppress(ValueError):
                            shown.append(known.events.get(int(str(named))))
        wrote = session.audience in trace.target.writers.get(row.at, ())
        if wrote and isinstance(event, Response | ToolResult):
            shown.append(0)
        return min((each for each in shown if each is not None), default=TOO_FAR)

    def _scrubbed(self, session: Session, event: Event, scrubber: Scrubber) -> Event:
        """Without renditions and passages."""
        match event:
            case Input() | Response() | ToolResult():
                return self._entry(session.session_id, event, scrubber)
            case Replaced():
                entries = (self._entry(None, each, scrubber) for each in event.entries)
                return structs.replace(event, entries=tuple(entries))
            case EpochStarted():
                marks = self._trace.scrubber(self._trace.target.marks)
                system = marks.plain(self._without_notes(event.system))
                scrubber.changed += marks.changed
                return structs.replace(event, system=system)
            case TurnEnded(failure=failure) if failure:
                detail = scrubber.scrub(failure.detail)
                return structs.replace(event, failure=structs.replace(failure, detail=detail))
            case _:
                return event

    def _entry(self, session_id: SessionId | None, entry: Entry, scrubber: Scrubber) -> Entry:
        match entry:
            case Input(sources=(source,)) if entry.opened or not is_from_host(entry.text):
                # The Human's own message, or what a file of anyone's held. Another one stays, as
                # it does in its Channel.
                if (hops := self._trace.renditions.events.get(source)) is None:
                    return entry
                scrubber.met(hops)
                return structs.replace(entry, text=MARK, images=())
            case Input() if self._was_handed(session_id, entry.text, scrubber):
                return structs.replace(entry, text=ERASED_INPUT)
            case Input():
                text = scrubber.scrub(self._without_notes(entry.text), hosts=True)
                return structs.replace(entry, text=text)
            case Response():
                blocks = tuple(_block(block, scrubber) for block in entry.blocks)
                if blocks != entry.blocks:
                    blocks = tuple(map(_unsigned, blocks))
                return structs.replace(entry, blocks=blocks)
            case ToolResult():
                content = scrubber.scrub(entry.content, hosts=entry.is_error)
                return structs.replace(entry, content=content)

    def _was_handed(self, session_id: SessionId | None, text: str, scrubber: Scrubber) -> bool:
        """Whether it is a request, or the result of a background call, from a turn that read it."""
        trace = self._trace
        if session_id and (sign := handed_in(trace, session_id, text)) is not None:
            scrubber.met(trace.handed[session_id].pop(sign))
            trace.erased_inputs.add(text)
        return text in trace.erased_inputs

    def _without_notes(self, text: str) -> str:
        """Each is a line of its own, in a system prompt and in the Host's news."""
        for note in self._trace.notes.values():
            text = text.replace(f"\n{quoted(note)}", f"\n{quoted(MARK)}")
        return text


_OF_THE_CONTEXT = (b'{"type":"replaced"', b'{"type":"forgot"')


def handed_in(trace: Trace, session_id: SessionId, text: str) -> str | None:
    signs = trace.handed.get(session_id, ())
    return next((each for each in signs if each in text or quoted(each)[1:-1] in text), None)


def _edit(row: Stored, event: Event) -> Edit:
    return Edit(row.row_id, row.session_id, row.seq, as_json(event))


def without_output(event: Event) -> Event:
    match event:
        case Response() | ToolResult():
            return parts.emptied(event, MARK, _ERASED_RESULT)
        case TurnEnded(failure=failure) if failure:
            return structs.replace(event, failure=structs.replace(failure, detail=MARK))
        case _:
            return event


def _without_summary(entry: Entry) -> Entry:
    """Each entry keeps its place, since later events count them."""
    if isinstance(entry, Input):
        is_summary = entry.cause is InputCause.SUMMARY
        return structs.replace(entry, text=ERASED_INPUT) if is_summary else entry
    return parts.emptied(entry, MARK, _ERASED_RESULT)


def _block(block: Block, scrubber: Scrubber) -> Block:
    if isinstance(block, ToolCall):
        return structs.replace(block, arguments=scrubber.scrub(block.arguments))
    return structs.replace(block, text=scrubber.scrub(block.text))


def _unsigned(block: Block) -> Block:
    """A signature is the reasoning behind the whole response, encrypted."""
    if isinstance(block, ToolCall):
        return structs.replace(block, extra=None)
    return structs.replace(block, signature=None) if isinstance(block, Reasoning) else block
