"""From the bytes of a 200 to a Response or a fault, for every API. No I/O."""

from collections.abc import Callable, Iterable
from typing import Protocol

import msgspec

from actors.models.body import DONE, Body, Event
from actors.models.error_bodies import read_error
from actors.models.fault import ModelFault, TransientFault
from actors.models.reply import ResponseBuilder
from actors.models.server_errors import fault_from_event, fault_from_other_body
from harness.sessions.events import Response

_KEEP_ALIVE = {"ping", "keep-alive", "keepalive", "heartbeat", "{}", "null"}


class StreamReader(Protocol):
    def feed(self, data: str) -> bool:
        """Add one event, or a whole answer, to the Reply. Returns whether it is of this API.

        Raises ModelFault or `msgspec.DecodeError`.
        """


class Reading:
    def __init__(
        self, reply: ResponseBuilder, reader: Callable[[ResponseBuilder], StreamReader]
    ) -> None:
        self.reply = reply
        self.began = False  # Whether the model has begun to answer, so that the server will bill.
        self._stream = reader(reply)
        self._body = Body()
        self._fault: ModelFault | None = None
        self._foreign = ""  # An event that the API does not know, unless the answer went on.

    @property
    def is_over(self) -> bool:
        """Whether nothing that may follow could change the outcome."""
        return self._fault is not None or self.reply.terminated

    def feed(self, chunk: bytes) -> None:
        self._take_all(self._body.feed(chunk))

    def finish(self, interruption: ModelFault | None) -> Response:
        """The whole answer. `interruption` is the fault if the body stopped short of one."""
        self._take_all(self._body.end())
        if self._fault:
            raise self._fault
        said = "" if self.reply.stop_reason else self._foreign or self._body.rest
        if said and read_error(said).is_complaint:
            raise fault_from_event(said)
        if said and not (self.began or self._body.is_stream or interruption):
            raise fault_from_other_body(said)
        self.began |= self._body.is_cut
        if interruption and not (self.reply.terminated or self.reply.stop_reason):
            raise interruption
        return self.reply.response()

    def _take_all(self, events: Iterable[Event]) -> None:
        if self.is_over:
            return
        try:
            for event in events:
                self._take(event)
                if self.is_over:
                    return
        except ModelFault as fault:
            self._fault = fault

    def _take(self, event: Event) -> None:
        if event.name == "error":
            raise fault_from_event(event.data)
        if event.name in _KEEP_ALIVE or event.data in _KEEP_ALIVE:
            return
        if event.data == DONE:
            self.reply.terminated = True
        elif event.data.startswith("{"):
            self._take_object(event.data)
        else:
            raise fault_from_event(event.data)

    def _take_object(self, data: str) -> None:
        progress = self.reply.progress
        try:
            is_known = self._stream.feed(data)
        except (msgspec.DecodeError, RecursionError) as error:
            self.began = True
            raise TransientFault(f"The server's answer cannot be read: {error}.") from None
        self.began |= is_known
        if not is_known:
            self._foreign = data
        elif self.reply.progress > progress:
            self._foreign = ""
