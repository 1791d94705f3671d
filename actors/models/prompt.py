import sys
from collections.abc import Sequence

from actors.models import replay
from actors.models.wires import WIRES
from harness.models.records import Model
from harness.sessions.events import Entry, EpochStarted, ToolResult


class Prompt:
    """One Session's request body for one model and epoch. Each entry is encoded once.

    The body depends on the arguments alone, so a restart gives the same bytes, and each list of
    messages is a prefix of the next, cache markers aside. Signed reasoning goes back only from
    entries at index `bound_from` or later: the signatures of earlier ones cover another epoch.

    `lasting` is for one whose successor will share only about that many entries with it.
    """

    def __init__(
        self, model: Model, epoch: EpochStarted, session_id: str, bound_from: int, lasting: int = 0
    ) -> None:
        self.model = model
        self.epoch = epoch
        self._session_id = session_id
        self._request = WIRES[model.api].request(model, epoch, session_id)
        self._bound_from = bound_from
        self._lasting = lasting
        self._encoded = 0

    def under(self, epoch: EpochStarted) -> "Prompt":
        """A fresh one for the same model and Session, for a request that the log does not keep."""
        return Prompt(self.model, epoch, self._session_id, self._bound_from)

    def unbound(self) -> "Prompt":
        """A fresh one for another history, to which no signed reasoning is bound."""
        return Prompt(self.model, self.epoch, self._session_id, sys.maxsize)

    def body(self, entries: Sequence[Entry]) -> bytes:
        """`entries` must begin with those of the previous call."""
        append = self._request.append
        for index, entry in enumerate(entries[self._encoded :], self._encoded):
            if type(entry) is ToolResult and entry.images:
                entry = replay.shown_to(self.model, entry)
            append(entry, index >= self._bound_from)
            self._encoded += 1
            if self._encoded == self._lasting:
                self._request.cache_here()
        return self._request.body()
