"""Purging a story, one of its messages, or an asset's text from the contexts that held it.

Only logs are changed here. The projections are then made again from them.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import TypeVar

from msgspec import structs

from harness import cursors
from harness.errors import Refusal
from harness.files import remove_tree
from harness.home import Home
from harness.ids import SessionId
from harness.purge.ledger import StoryStamp
from harness.purge.passages import MARK
from harness.purge.records import StoryPurgeReport
from harness.quoting import quoted
from harness.roleplay import forking, notes, playing, projection, reading
from harness.roleplay.records import LoreFired, LoreMissed, StoryRevised
from harness.roleplay.state.records import StateUpdated, Step
from harness.sessions import log
from harness.sessions.events import Event, Response, Text, ToolResult, TurnEnded
from harness.sessions.log import LogRewritten
from harness.sessions.records import Logged
from harness.store.transaction import Db, Tx, as_json

L = TypeVar("L", LoreFired, LoreMissed)

# A shorter text could be any passage's own words, and not a macro's copy of the message.
_TELLING_CHARACTERS = 12


def stamp(db: Db, story_id: str, message_id: str | None) -> StoryStamp:
    story = reading.get(db, story_id)
    if message_id is None:
        return StoryStamp(story.story_id)
    sql = "SELECT created_at FROM story_messages WHERE story_id = ? AND message_id = ? LIMIT 1"
    if (created_at := db.value(sql, story_id, message_id)) is None:
        raise Refusal("not-found", "The story never had such a message.")
    return StoryStamp(story.story_id, (cursors.digest(message_id), created_at))


def report(db: Db, target: StoryStamp) -> StoryPurgeReport:
    ids = list(_holders(db, target.message) if target.message else _family(db, target.story_id))
    stories = [reading.get(db, story_id) for story_id in sorted(ids)]
    return StoryPurgeReport(cursors.digest((target, sorted(ids))), stories)


def purge(tx: Tx, home: Home, target: StoryStamp) -> None:
    forking.discard_unfinished(tx)
    if target.message:
        for story_id, message_id in _holders(tx, target.message).items():
            _purge_message(tx, story_id, message_id)
        return
    for story_id in _family(tx, target.story_id):
        projection.erase(tx, story_id)
        remove_tree(home.output(story_id))
        tx.publish(LogRewritten(story_id))
        tx.publish(StoryRevised(story_id))


def purge_assets(tx: Tx, home: Home, asset_ids: Collection[str]) -> None:
    """An opening that came from a card is a message by now, and stays."""
    forking.discard_unfinished(tx)
    named = re.compile("|".join(map(re.escape, asset_ids)))
    for story_id in tx.column("SELECT story_id FROM stories"):
        names: set[str] = set()
        used = False
        for logged in log.whole(tx, story_id):
            used = used or bool(named.search(as_json(logged.event)))
            if isinstance(note := notes.unwrap(logged.event), notes.Assembled):
                names.update(part.passage for part in note.parts if part.id in asset_ids)
        if used:
            remove_tree(home.output(story_id))
            _rewrite(tx, story_id, _Passages(partial(_if_named, names), asset_ids).without_assets)


def _family(db: Db, story_id: SessionId) -> list[SessionId]:
    return db.column(
        """WITH RECURSIVE family (id) AS (
               SELECT story_id FROM stories WHERE ?1 IN (story_id, forked_from)
               UNION SELECT story_id FROM stories JOIN family ON forked_from = id)
           SELECT id FROM family""",
        story_id,
    )


def _holders(db: Db, message: tuple[str, float]) -> dict[SessionId, str]:
    sql = "SELECT story_id, message_id FROM story_messages WHERE created_at = ?"
    rows = db.rows(sql, message[1])
    return {story: name for story, name in rows if cursors.digest(name) == message[0]}


def _purge_message(tx: Tx, story_id: SessionId, message_id: str) -> None:
    versions = tx.rows(
        """SELECT text, position, coalesce(context_seq, position),
                  role = 'assistant' AND context_seq IS NULL, until IS NULL
           FROM story_messages WHERE story_id = ? AND message_id = ? ORDER BY since""",
        *(story_id, message_id),
    )
    _, position, start, opening, standing = versions[-1]
    texts = [text for text, *_ in versions]
    _rewrite(tx, story_id, _Message(message_id, texts, position, start, opening).without)
    if standing:
        projection.write(tx, story_id, notes.Edited(message_id, MARK))  # For subscribers.


def _rewrite(tx: Tx, story_id: SessionId, change: Callable[[Logged], Event]) -> None:
    playing.give_up(tx, story_id, None)  # A reply that is under way has seen the text.
    for logged in log.whole(tx, story_id):
        if (event := change(logged)) != logged.event:
            sql = "UPDATE session_events SET event = ? WHERE session_id = ? AND seq = ?"
            tx.run(sql, as_json(event), story_id, logged.seq)
    projection.rebuild(tx, story_id)
    tx.publish(LogRewritten(story_id))


def _if_named(names: set[str], passage: notes.Passage) -> str:
    return quoted(MARK) if passage.name in names else passage.text


class _Passages:
    """A passage that changes gets a new name, since the old one is a digest of its text."""

    def __init__(
        self, scrub: Callable[[notes.Passage], str], asset_ids: Collection[str] = ()
    ) -> None:
        self._scrub = scrub
        self._asset_ids = asset_ids
        self._renamed: dict[str, str] = {}

    def without_assets(self, logged: Logged) -> Event:
        event = logged.event
        if isinstance(event, ToolResult) or (isinstance(event, Response) and event.calls):
            return _blank(event)  # In agent mode a model reads and writes assets.
        return self.follow(logged)

    def follow(self, logged: Logged) -> Event:
        note = notes.unwrap(logged.event)
        if isinstance(note, notes.Passage) and (text := self._scrub(note)) != note.text:
            self._renamed[note.name] = f"purged-{logged.seq}"
            return notes.wrap(notes.Passage(self._renamed[note.name], text))
        if not isinstance(note, notes.Assembled):
            return logged.event
        parts = [
            structs.replace(part, passage=self._renamed.get(part.passage, part.passage))
            for part in note.parts
        ]
        fired, missed = list(map(self._lore, note.fired)), list(map(self._lore, note.missed))
        return notes.wrap(structs.replace(note, parts=parts, fired=fired, missed=missed))

    def _lore(self, entry: L) -> L:
        purged = entry.book_id in self._asset_ids
        return structs.replace(entry, title=MARK, key="") if purged else entry


class _Message:
    """Any later answer of the model may quote it, in its reasoning or in a draft that failed. The
    story needs none of those, since its replies are notes of their own, so all are blanked."""

    def __init__(
        self, message_id: str, texts: list[str], position: int, start: int, opening: bool
    ) -> None:
        self._message_id, self._position, self._start = message_id, position, start
        telling = [text for text in texts if len(text) >= _TELLING_CHARACTERS]
        self._copies = sorted(
            {*telling, *(quoted(t)[1:-1] for t in telling)}, key=len, reverse=True
        )
        self._passages = _Passages(self._passage)
        self._is_opening = opening

    def without(self, logged: Logged) -> Event:
        event, note = logged.event, notes.unwrap(logged.event)
        if (
            isinstance(note, notes.Configured)
            and self._is_opening
            and note.profile.scene.opening_text
        ):
            scene = structs.replace(note.profile.scene, opening_text=MARK)
            profile = structs.replace(note.profile, scene=scene)
            return notes.wrap(structs.replace(note, profile=profile))
        if logged.seq < self._start:
            return event
        if note is None:
            return _blank(event)
        changed = self._note(note)
        return self._passages.follow(logged) if changed is note else notes.wrap(changed)

    def _note(self, note: notes.Note) -> notes.Note:
        match note:
            case notes.Committed() if note.message_id == self._message_id:
                steps = tuple(_without_reasons(note.steps))
                return structs.replace(note, text=MARK, run_summary="", steps=steps)
            case notes.Opened() | notes.Said() | notes.Edited() if (
                note.message_id == self._message_id
            ):
                return structs.replace(note, text=MARK)
            case notes.Committed():
                return structs.replace(note, run_summary="")
            case notes.Summarised() if note.through >= self._position:
                return structs.replace(note, text="")
            case notes.Revised():
                return notes.Revised(MARK)
            case notes.GaveUp(failure) if failure:
                return notes.GaveUp(structs.replace(failure, detail=MARK))
        return note

    def _passage(self, passage: notes.Passage) -> str:
        if passage.text.startswith('{"summary":'):
            return quoted({"summary": MARK})
        text = passage.text
        for copy in self._copies:
            text = text.replace(copy, MARK)
        return text


def _without_reasons(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        if isinstance(step, StateUpdated):
            changes = tuple(structs.replace(change, reason=MARK) for change in step.changes)
            step = structs.replace(step, changes=changes)
        yield step


def _blank(event: Event) -> Event:
    match event:
        case Response():
            calls = (structs.replace(call, arguments="{}") for call in event.calls)
            return structs.replace(event, blocks=(Text(MARK), *calls))
        case ToolResult():
            return structs.replace(event, content=quoted(MARK))
        case TurnEnded(failure=failure) if failure:
            return structs.replace(event, failure=structs.replace(failure, detail=MARK))
    return event
