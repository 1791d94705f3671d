"""The requests of one turn of a story, and the prose that its subscribers see arrive."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from actors.agent.drafts import ReplyPreview
from actors.models.prompt import Prompt
from actors.store.facts import Facts
from harness.ids import SessionId
from harness.models.records import Model
from harness.roleplay.stories import committing
from harness.roleplay.stories.context.frozen import Frozen
from harness.roleplay.stories.records import ProseGrew
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Input,
    InputCause,
    Response,
    Text,
)
from harness.sessions.transcript import Transcript


class StoryFraming(ReplyPreview):
    """The frozen context, then the turn's own steps. Room is made before a turn, never in it."""

    def __init__(self, facts: Facts, story_id: SessionId, frozen: Frozen) -> None:
        self._facts = facts
        self._story_id = story_id
        self._tools = frozen.tools
        self._system, lines = frozen.render()
        self._context: list[Entry] = [
            Response("", (Text(text),)) if by_assistant else Input(text, InputCause.HUMAN)
            for by_assistant, text in lines
        ]
        self._lasting = max(len(lines) - frozen.shifting, 0) if frozen.shifting else 0
        self._prompt: Prompt | None = None
        self._held = committing.Prose("")
        self._streaming = False

    def request(self, transcript: Transcript, model: Model) -> tuple[Prompt, Sequence[Entry]]:
        if self._prompt is None or self._prompt.model != model:
            epoch = EpochStarted(model.origin, "", self._system, self._tools)
            self._prompt = Prompt(model, epoch, self._story_id, 0, self._lasting)
        self._held = committing.prose(transcript)
        # The turn's first entry is the cue, with which the context already ends.
        return self._prompt, [*self._context, *transcript.entries[1:]]

    @contextmanager
    def preview(self, transcript: Transcript) -> Iterator["StoryFraming"]:
        self.retrying()
        yield self

    def text(self, fragment: str) -> None:
        if not self._held.final:
            self._facts.publish(ProseGrew(self._story_id, fragment, fresh=not self._streaming))
            self._streaming = True

    def retrying(self) -> None:
        self._streaming = False
        self._facts.publish(ProseGrew(self._story_id, self._held.text, fresh=True))
