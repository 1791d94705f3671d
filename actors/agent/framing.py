"""How a Session's log becomes a model request, and who watches the answer arrive."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from actors.agent.drafts import Drafts, ReplyPreview
from actors.models.prompt import Prompt
from actors.runtime import Runtime
from harness.models.records import Model
from harness.sessions.events import Entry
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript


class Framing(Protocol):
    def request(self, transcript: Transcript, model: Model) -> tuple[Prompt, Sequence[Entry]]:
        """It must depend on the log alone, so that a restart makes the same one."""

    def preview(self, transcript: Transcript) -> AbstractContextManager[ReplyPreview]:
        """Lasts for one model call."""


class Continuous:
    """The whole history under its epoch, so each request is a prefix of the next."""

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self._runtime = runtime
        self._session = session
        self._prompt: Prompt | None = None
        self._encoded: list[Entry] | None = None  # A transcript only ever appends to one list.

    def request(self, transcript: Transcript, model: Model) -> tuple[Prompt, Sequence[Entry]]:
        prompt, epoch = self._prompt, transcript.epoch
        assert epoch is not None
        if transcript.entries is not self._encoded:
            prompt, self._encoded = None, transcript.entries
        if prompt is None or prompt.epoch is not epoch or prompt.model != model:
            prompt = Prompt(model, epoch, transcript.session_id, transcript.bound_from)
            self._prompt = prompt
        return prompt, transcript.entries

    def preview(self, transcript: Transcript) -> Drafts:
        return Drafts(self._runtime, self._session, transcript)
