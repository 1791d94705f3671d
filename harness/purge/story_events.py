"""What each event of a story becomes when a message or an asset is purged."""

from collections.abc import Callable, Collection
from typing import TypeVar

from msgspec import structs

from harness.purge.passages import DISTINCTIVE, MARK
from harness.purge.story_state import StateScrub
from harness.quoting import quoted
from harness.roleplay.stories import notes
from harness.roleplay.stories.records import LoreFired, LoreMissed
from harness.roleplay.stories.state.records import StateDropped
from harness.sessions.events import Event, Response, Text, ToolResult, TurnEnded
from harness.sessions.records import Logged

L = TypeVar("L", LoreFired, LoreMissed)


class PassageScrub:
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


class MessageScrub:
    """Any later answer of the model may quote it, in its reasoning or in a draft that failed. The
    story needs none of those, since its replies are notes of their own, so all are blanked."""

    def __init__(
        self,
        message_id: str,
        texts: list[str],
        position: int,
        start: int,
        opening: bool,
        values: StateScrub,
    ) -> None:
        self._message_id, self._position, self._start = message_id, position, start
        distinctive = [text for text in texts if len(text) >= DISTINCTIVE]
        self._copies = sorted(
            {*distinctive, *(quoted(t)[1:-1] for t in distinctive)}, key=len, reverse=True
        )
        self._passages = PassageScrub(self._passage)
        self._is_opening = opening
        self._values = values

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
                steps = tuple(self._values.without(step, lambda _: MARK) for step in note.steps)
                return structs.replace(note, text=MARK, run_summary="", steps=steps)
            case notes.Opened() | notes.Said() | notes.Edited() if (
                note.message_id == self._message_id
            ):
                return structs.replace(note, text=MARK)
            case notes.Committed():
                steps = tuple(self._values.without(step, self._text) for step in note.steps)
                return structs.replace(note, run_summary="", steps=steps)
            case notes.Stepped(step):
                return notes.Stepped(self._values.without(step, self._text))
            case notes.Staged(step):  # Its turn is over, and a commit has a copy.
                return notes.Staged(StateDropped(step.namespace))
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
        return self._text(passage.text)

    def _text(self, text: str) -> str:
        for copy in self._copies:
            text = text.replace(copy, MARK)
        return text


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
