import sys
from collections.abc import Iterator, Sequence

from actors.models import replay
from actors.models.wires import WIRES
from harness.models.records import Model
from harness.sessions.events import Entry, EpochStarted, Input, Response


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
        for entry, count in _messages(entries[self._encoded :]):
            if not isinstance(entry, Response) and entry.images:
                entry = replay.shown_to(self.model, entry)
            append(entry, self._encoded >= self._bound_from)
            self._encoded += count
            if self._encoded == self._lasting:
                self._request.cache_here()
        return self._request.body()


def _messages(entries: Sequence[Entry]) -> Iterator[tuple[Entry, int]]:
    """Each with the number of entries in it. Many chat templates refuse two user turns in a row."""
    run: list[Input] = []
    for entry in entries:
        if run and not (type(entry) is Input and entry.joins):
            yield _joined(run), len(run)
            run = []
        if type(entry) is Input:
            run.append(entry)
        else:
            yield entry, 1
    if run:
        yield _joined(run), len(run)


def _joined(run: Sequence[Input]) -> Input:
    if len(run) == 1:
        return run[0]
    images = tuple([image for each in run for image in each.images])
    return Input("\n\n".join([each.text for each in run]), run[0].cause, images=images)
