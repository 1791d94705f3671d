"""What each event of a story becomes when a message or an asset is purged."""

from collections.abc import Callable, Collection
from typing import TypeVar

from msgspec import structs

from harness.ids import SessionId
from harness.purge.logs import without_output
from harness.purge.passages import DISTINCTIVE, MARK
from harness.quoting import quoted
from harness.roleplay.stories import notes, state_projection
from harness.roleplay.stories.records import LoreFired, LoreMissed
from harness.roleplay.stories.state.records import StateDefined, StateDropped, StateUpdated, Step
from harness.sessions import log
from harness.sessions.events import Event, Response, ToolResult
from harness.sessions.records import Logged
from harness.store.transaction import Db, as_json

L = TypeVar("L", LoreFired, LoreMissed)


class Scrub:
    """For one story's events in their order, from `first` on.

    A passage that changes gets a new name, since the old one is a digest of its text.
    """

    def __init__(self, first: int = 1) -> None:
        self.first = first
        self.new_names: dict[int, str] = {}  # By the number of each passage.
        self._renamed: dict[str, str] = {}

    def without(self, logged: Logged) -> Event:
        note = notes.unwrap(logged.event)
        if isinstance(note, notes.Passage) and (text := self._passage(note)) != note.text:
            name = self.new_names[logged.seq] = self._renamed[note.name] = f"purged-{logged.seq}"
            return notes.wrap(notes.Passage(name, text))
        if not isinstance(note, notes.Assembled):
            return logged.event
        parts = [structs.replace(each, passage=self._name(each.passage)) for each in note.parts]
        fired, missed = list(map(self._lore, note.fired)), list(map(self._lore, note.missed))
        tools = self._name(note.tools)
        return notes.wrap(
            structs.replace(note, tools=tools, parts=parts, fired=fired, missed=missed)
        )

    def is_evidence(self, logged: Logged) -> bool:
        """Whether the other copies are known by this event."""
        return False

    def _name(self, name: str) -> str:
        return self._renamed.get(name, name)

    def _passage(self, passage: notes.Passage) -> str:
        raise NotImplementedError

    def _lore(self, entry: L) -> L:
        return entry


class AssetScrub(Scrub):
    """An opening that came from a card is a message by now, and stays."""

    def __init__(self, db: Db, story_id: SessionId, asset_ids: Collection[str]) -> None:
        super().__init__()
        self._asset_ids = asset_ids
        every = (notes.unwrap(logged.event) for logged in log.whole(db, story_id))
        contexts = (note for note in every if isinstance(note, notes.Assembled))
        used = {part.passage for each in contexts for part in each.parts if part.id in asset_ids}
        # After a purge that was cut short, a passage has its old name and its new one.
        sql = """SELECT name FROM story_passages WHERE story_id = ?1 AND seq IN (
                     SELECT seq FROM story_passages
                     WHERE story_id = ?1 AND name IN (SELECT value FROM json_each(?2)))"""
        self._names = set(db.column(sql, story_id, as_json(used)))

    def without(self, logged: Logged) -> Event:
        event = logged.event
        if isinstance(event, ToolResult) or (isinstance(event, Response) and event.calls):
            return without_output(event)  # In agent mode a model reads and writes assets.
        return super().without(logged)

    def _passage(self, passage: notes.Passage) -> str:
        return quoted(MARK) if passage.name in self._names else passage.text

    def _lore(self, entry: L) -> L:
        purged = entry.book_id in self._asset_ids
        return structs.replace(entry, title=MARK, key="") if purged else entry


class MessageScrub(Scrub):
    """Any later answer of the model may quote it, in its reasoning or in a draft that failed. The
    story needs none of those, since its replies are notes of their own, so all are blanked."""

    def __init__(self, db: Db, story_id: SessionId, message_id: str) -> None:
        versions = db.rows(
            """SELECT text, position, coalesce(nullif(context_seq, 0), position),
                      role = 'assistant' AND context_seq IS NULL
               FROM story_messages WHERE story_id = ? AND message_id = ? ORDER BY since""",
            story_id,
            message_id,
        )
        _, self._position, self._start, self._is_opening = versions[-1]
        super().__init__(1 if self._is_opening else self._start)
        self.message_id = message_id
        texts = [text for text, *_ in versions if len(text) >= DISTINCTIVE]
        self._copies = sorted({*texts, *(quoted(t)[1:-1] for t in texts)}, key=len, reverse=True)
        self._schemas: dict[str, str] = {}  # As JSON: all that each namespace has ever had.
        for row in db.column("SELECT steps FROM story_steps WHERE story_id = ?", story_id):
            for step in state_projection.decode_steps(row):
                if isinstance(step, StateDefined):
                    earlier = self._schemas.get(step.namespace, "")
                    self._schemas[step.namespace] = earlier + as_json(step.definition.schema)

    def without(self, logged: Logged) -> Event:
        event, note = logged.event, notes.unwrap(logged.event)
        if isinstance(note, notes.Configured) and self._is_opening:
            scene = note.profile.scene
            scene = structs.replace(scene, opening_text=scene.opening_text and MARK)
            profile = structs.replace(note.profile, scene=scene)
            return notes.wrap(structs.replace(note, profile=profile))
        if logged.seq < self._start:
            return event
        if note is None:
            return without_output(event)
        changed = self._note(note)
        return super().without(logged) if changed is note else notes.wrap(changed)

    def is_evidence(self, logged: Logged) -> bool:
        return getattr(notes.unwrap(logged.event), "message_id", None) == self.message_id

    def _note(self, note: notes.Note) -> notes.Note:
        match note:
            case notes.Committed(self.message_id):
                steps = tuple(self._step(step, lambda _: MARK) for step in note.steps)
                return structs.replace(note, text=MARK, run_summary="", steps=steps)
            case notes.Opened() | notes.Said() | notes.Edited() if (
                note.message_id == self.message_id
            ):
                return structs.replace(note, text=MARK)
            case notes.Committed():
                steps = tuple(self._step(step, self._text) for step in note.steps)
                return structs.replace(note, run_summary="", steps=steps)
            case notes.Stepped(step):
                return notes.Stepped(self._step(step, self._text))
            case notes.Staged(step):  # Its turn is over, and a commit has a copy.
                return notes.Staged(StateDropped(step.namespace))
            case notes.Summarised() if note.through >= self._position:
                return structs.replace(note, text="")
            case notes.Revised():
                return notes.Revised(MARK)
            case notes.GaveUp(failure) if failure:
                return notes.GaveUp(structs.replace(failure, detail=MARK))
        return note

    def _step(self, step: Step, scrub: Callable[[str], str]) -> Step:
        """Only strings change, and only into ones that the schemas allow, so later steps apply."""
        schemas = self._schemas.get(step.namespace, "")
        if isinstance(step, StateDefined):
            return structs.replace(step, initial_value=_value(step.initial_value, scrub, schemas))
        if not isinstance(step, StateUpdated):
            return step
        changes = (
            structs.replace(c, reason=scrub(c.reason), value=_value(c.value, scrub, schemas))
            for c in step.changes
        )
        return structs.replace(step, changes=tuple(changes))

    def _passage(self, passage: notes.Passage) -> str:
        if passage.text.startswith('{"summary":'):
            return quoted({"summary": MARK})
        return self._text(passage.text)

    def _text(self, text: str) -> str:
        for copy in self._copies:
            text = text.replace(copy, MARK)
        return text


def _value(value: object, scrub: Callable[[str], str], schemas: str) -> object:
    if isinstance(value, dict):
        return {key: _value(each, scrub, schemas) for key, each in value.items()}
    if isinstance(value, list):
        return [_value(each, scrub, schemas) for each in value]
    # One that a schema lists, as an `enum` does, is that schema's word.
    if not isinstance(value, str) or value in ("", scrub(value)) or as_json(value) in schemas:
        return value
    return "*" * len(value) if 'Length"' in schemas else scrub(value)
