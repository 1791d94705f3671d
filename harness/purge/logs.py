"""Taking passages out of Session logs. Every event stays, so each call keeps its result."""

from collections.abc import Iterator

from msgspec import structs

from harness.ids import SessionId
from harness.purge.passages import MARK, Passages
from harness.quoting import quoted
from harness.sessions import log
from harness.sessions.events import (
    Block,
    Entry,
    Event,
    Input,
    Reasoning,
    Replaced,
    Response,
    ToolCall,
    ToolResult,
    TurnEnded,
)
from harness.store.transaction import Db, Tx, as_json

_PAGE = 200


def quoting(db: Db, passages: Passages) -> list[SessionId]:
    return [each for each in _sessions(db) if any(_changes(db, each, passages))]


def scrub(tx: Tx, passages: Passages) -> None:
    for session_id in _sessions(tx):
        changed = 0
        for seq, event in _changes(tx, session_id, passages):
            sql = "UPDATE session_events SET event = ? WHERE session_id = ? AND seq = ?"
            changed += tx.run(sql, as_json(event), session_id, seq)
        if changed:
            _end_epoch(tx, session_id)


def _end_epoch(tx: Tx, session_id: SessionId) -> None:
    """No brief has this basis, so the next step begins an epoch and leaves signed reasoning out."""
    tx.run(
        """UPDATE session_events SET event = json_set(event, '$.basis', 'purged')
           WHERE session_id = ?1 AND seq = (
               SELECT seq FROM session_events WHERE session_id = ?1
               AND event ->> 'type' = 'epoch-started' ORDER BY seq DESC LIMIT 1)""",
        session_id,
    )


def _sessions(db: Db) -> list[SessionId]:
    return db.column("SELECT session_id FROM sessions")


def _changes(db: Db, session_id: SessionId, passages: Passages) -> Iterator[tuple[int, Event]]:
    scrubber, seq = _Scrubber(passages), 0
    while page := log.after(db, session_id, seq, _PAGE).events:
        for logged in page:
            seq = logged.seq
            if (scrubbed := scrubber.event(logged.event)) != logged.event:
                yield seq, scrubbed


class _Scrubber:
    """Takes one Session's events in order."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._file_calls: set[str] = set()  # Their results may hold a purged file's content.

    def event(self, event: Event) -> Event:
        match event:
            case Input() | Response() | ToolResult():
                return self._entry(event)
            case Replaced():
                return structs.replace(event, entries=tuple(map(self._entry, event.entries)))
            case TurnEnded(failure=failure) if failure:
                detail = self._passages.scrub(failure.detail)
                return structs.replace(event, failure=structs.replace(failure, detail=detail))
            case _:
                return event

    def _entry(self, entry: Entry) -> Entry:
        match entry:
            case Input():
                return structs.replace(entry, text=self._passages.scrub_input(entry.text))
            case Response():
                return structs.replace(entry, blocks=tuple(map(self._block, entry.blocks)))
            case ToolResult() if entry.call_id in self._file_calls:
                return structs.replace(entry, content=quoted(MARK), images=())
            case ToolResult():
                return structs.replace(entry, content=self._passages.scrub(entry.content))

    def _block(self, block: Block) -> Block:
        if isinstance(block, ToolCall):
            if any(file_id in block.arguments for file_id in self._passages.file_ids):
                self._file_calls.add(block.id)
            return structs.replace(block, arguments=self._passages.scrub(block.arguments))
        text = self._passages.scrub(block.text)
        if isinstance(block, Reasoning) and text != block.text:
            # A signature is the same reasoning, encrypted.
            return structs.replace(block, text=text, signature=None)
        return structs.replace(block, text=text)
