"""Pipelined calls, carried by one link after another."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn

import trio

from actors.kernel.pulse import Pulse
from gateway.client import frames
from gateway.client.background import open_background
from gateway.client.backoff import Backoff
from gateway.client.frames import Frame
from gateway.client.link import Link, connection_lost, open_link
from gateway.client.proving import Route
from harness.errors import Refusal

_READING_VERBS = frozenset(
    {"actors", "audit", "counts", "discover", "get", "inspect", "list", "log", "presets"}
    | {"receipts", "recipients", "search", "status", "timeline", "wait", "why"}
)
# A send has its `message_id`, and the read position only moves forward.
_IDEMPOTENT = frozenset({"channel.send", "channel.mark_read", "story.send"})


def is_repeatable(method: str) -> bool:
    """Whether a second copy of a request is harmless."""
    return method in _IDEMPOTENT or method.rpartition(".")[2] in _READING_VERBS


@dataclass
class _Call:
    frame: str
    repeatable: bool
    sent: bool = False  # Whether any host may have seen it.
    outcome: Frame | Refusal | None = None
    settled: trio.Event = field(default_factory=trio.Event)


class Calls:
    """Requests go out in the order made, on a new link too. Links are opened only on demand."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._ids = itertools.count(1)
        self._unanswered: dict[int, _Call] = {}
        self._unsent: dict[int, _Call] = {}  # Those that the present link has not carried.
        self._queued = Pulse()
        self._backoff = Backoff(0)  # A host that was never there is not waited for.
        self._closed = False

    async def make(self, method: str, params: Mapping[str, object]) -> Frame:
        """A cancelled call may still be carried out, but never tears a frame."""
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._closed:
            raise trio.ClosedResourceError("The client's block has ended.")
        call_id = next(self._ids)
        call = _Call(frames.request(call_id, method, params), is_repeatable(method))
        self._unanswered[call_id] = self._unsent[call_id] = call
        self._queued.fire()
        try:
            await call.settled.wait()
        finally:
            self._settle(call_id, None)
        if isinstance(call.outcome, Frame):
            return call.outcome
        raise call.outcome or connection_lost()

    async def run(self) -> NoReturn:
        patient = Backoff(self._route.patience)
        try:
            while True:
                await self._queued.until(lambda: self._unanswered)
                try:
                    async with open_link(self._route) as link, open_background() as nursery:
                        self._backoff = patient
                        patient.reset()
                        nursery.start_soon(self._write, link)
                        await self._read(link)
                except Refusal as cause:
                    await self._recover(cause)
        finally:
            self._closed = True
            self._fail(lambda call: True, connection_lost())

    async def _write(self, link: Link) -> NoReturn:
        while True:
            await self._queued.until(lambda: self._unsent)
            call = self._unsent.pop(next(iter(self._unsent)))
            call.sent = True
            await link.send(call.frame)

    async def _read(self, link: Link) -> NoReturn:
        while True:
            frame = await link.receive()
            if frame.id is not None:
                self._settle(frame.id, frame)

    async def _recover(self, cause: Refusal) -> None:
        # Links are opened one at a time, so such a call was on the one that has just failed.
        self._fail(lambda call: call.sent and not call.repeatable, cause)
        if self._unanswered and not await self._backoff.wait(cause):
            self._fail(lambda call: True, cause)
        if not self._unanswered:
            self._backoff.reset()
        self._unsent = dict(self._unanswered)

    def _fail(self, wanted: Callable[[_Call], bool], cause: Refusal) -> None:
        for call_id, call in list(self._unanswered.items()):
            if wanted(call):
                self._settle(call_id, Refusal(cause.code, cause.message))

    def _settle(self, call_id: int, outcome: Frame | Refusal | None) -> None:
        self._unsent.pop(call_id, None)
        if call := self._unanswered.pop(call_id, None):
            call.outcome = outcome
            call.settled.set()
