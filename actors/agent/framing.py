"""How a Session's log becomes a model request, and who watches the answer arrive."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from actors.agent.compactor import Compactor, Shortening
from actors.agent.drafts import Drafts
from actors.agent.model_calls import ModelCalls
from actors.lenient.reply import Listener
from actors.models.prompt import Prompt
from actors.runtime import Runtime
from harness.models.records import Model
from harness.sessions.events import Entry, ToolResult
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript


class Preview(Listener, Protocol):
    def settle(self, results: list[ToolResult | None]) -> None:
        """The response is in the log, with these results of its calls."""


class Framing(Protocol):
    def request(self, transcript: Transcript, model: Model) -> tuple[Prompt, Sequence[Entry]]:
        """It must depend on the log alone, so that a restart makes the same one."""

    def preview(self, transcript: Transcript) -> AbstractContextManager[Preview]:
        """Lasts for one model call."""

    def is_due(self, transcript: Transcript, prompt: Prompt) -> bool:
        """Whether to make room before the next request."""

    async def shorten(
        self, transcript: Transcript, prompt: Prompt, *, overflowed: bool, limit: int | None
    ) -> Shortening: ...


class Continuous(Compactor):
    """The whole history under its epoch, so each request is a prefix of the next."""

    def __init__(self, runtime: Runtime, session: Session, calls: ModelCalls) -> None:
        super().__init__(calls)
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
