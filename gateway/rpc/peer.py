"""One connected client, as the host sees it."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import trio
from msgspec import UNSET, Struct

from actors.kernel.pulse import Pulse
from actors.memory.commit_counts import CommitCounts
from actors.runtime import Runtime
from gateway.rpc import frames
from gateway.rpc.changes import tell_changes, tell_pauses
from gateway.rpc.frames import RequestId
from gateway.rpc.logs import LogWatch
from gateway.rpc.outgoing import Outgoing
from gateway.rpc.registry import Kind, Method
from gateway.rpc.stories import StoryWatch
from gateway.rpc.streams import Follower, Streams
from gateway.signin import SignIns
from harness import disk
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.quoting import clip
from harness.store.transaction import Tx

if TYPE_CHECKING:
    from harness.purge.steps import Saved

logger = logging.getLogger(__name__)

MAX_BACKGROUND = 256


@dataclass(frozen=True)
class Hub:
    """What all clients of one gateway share."""

    runtime: Runtime
    methods: Mapping[str, Method]
    streams: Streams
    sign_ins: SignIns
    peers: set["Peer"] = field(default_factory=set)
    commits: CommitCounts = field(default_factory=CommitCounts)
    left: Pulse = field(default_factory=Pulse)


class Peer:
    def __init__(
        self,
        hub: Hub,
        outgoing: Outgoing,
        nursery: trio.Nursery,
        loopback_ports: tuple[int, int] | None = None,
    ) -> None:
        self.hub = hub
        self.loopback_ports = loopback_ports
        self.runtime = hub.runtime
        self.outgoing = outgoing
        self.logs = LogWatch(hub.runtime.database, outgoing, nursery)
        self.stories = StoryWatch(hub.runtime, hub.streams.prose_in_progress, outgoing, nursery)
        self.purge_search: Saved | None = None  # Of its last `purge.report`.
        self._nursery = nursery
        self._subscriptions: dict[ChannelId, Follower] = {}
        self._watches_views = False
        self._preview = trio.CancelScope()
        self._background: dict[trio.CancelScope, RequestId] = {}

    async def serve(self, receive: Callable[[], Awaitable[Sequence[object]]]) -> NoReturn:
        """Take requests one after another, which is what keeps their order."""
        while True:
            await self.outgoing.room()
            waiting = await receive()
            if len(waiting) == 1 or not await self._commit_together(waiting):
                for frame in waiting:
                    await self.outgoing.room()
                    await self._handle(frame)

    def subscribe(self, channel_id: ChannelId, revision: int, *, receipts: bool) -> None:
        """Replaces any subscription to that Channel. Sends nothing before the next checkpoint."""
        self.unsubscribe(channel_id)
        follower = self._subscriptions[channel_id] = Follower(self.outgoing, revision, receipts)
        self._nursery.start_soon(self.hub.streams.follow, follower, channel_id)

    def unsubscribe(self, channel_id: ChannelId) -> None:
        if follower := self._subscriptions.pop(channel_id, None):
            follower.stop()

    async def watch_views(self) -> None:
        if not self._watches_views:
            self._watches_views = True
            self._nursery.start_soon(tell_pauses, self.runtime.database, self.outgoing)
            await self._nursery.start(tell_changes, self.runtime.facts, self.outgoing)

    def preview(self, stream: Callable[[], Awaitable[None]] | None) -> None:
        """Run this in place of the last one, for as long as the client is connected."""

        async def run(scope: trio.CancelScope, stream: Callable[[], Awaitable[None]]) -> None:
            with scope:
                await stream()

        self._preview.cancel()
        if stream:
            self._preview = trio.CancelScope()
            self._nursery.start_soon(run, self._preview, stream)

    async def show(self, frame: Struct) -> None:
        """For a preview. It returns when the client can take the next, so a slow one skips some."""
        self.outgoing.put(frames.notification(frame))
        await self.outgoing.room()

    def cancel(self, request_id: RequestId) -> None:
        """End a slow call, as the end of the connection would."""
        for scope, running_id in self._background.items():
            if running_id == request_id:
                scope.cancel()

    async def _commit_together(self, waiting: Sequence[object]) -> bool:
        """Pipelined commands share the pages that they write. If any fails, all are undone."""
        calls: list[tuple[RequestId, Callable[[Tx], object]]] = []

        def run_all(tx: Tx) -> list[str]:
            answers = []
            for request_id, command in calls:
                tx.now = self.runtime.now()  # Lists that go by time keep the order of the calls.
                result = command(tx)
                if request_id is not UNSET:
                    answers.append(frames.result(request_id, result))
            return answers

        try:
            for request in map(frames.parse, waiting):
                if (method := self._find(request)).kind is not Kind.COMMAND:
                    return False
                calls.append((request.id, partial(method.function, **method.parse(request.params))))
            answers = await self.runtime.database.commit(run_all)
        except Exception:
            return False
        for answer in answers:
            self.outgoing.put(answer)
        return True

    async def _handle(self, frame: object) -> None:
        request_id: RequestId = None
        try:
            request = frames.parse(frame)
            if request.is_valid or request.id is not UNSET:
                request_id = request.id
            method = self._find(request)
            await self._dispatch(request_id, method, method.parse(request.params))
        except Exception as error:
            self._refuse(request_id, error)

    def _find(self, request: frames.Request) -> Method:
        if not request.is_valid:
            raise frames.not_a_request()
        if method := self.hub.methods.get(name := request.method):
            return method
        raise Refusal(
            "method-not-found", f"There is no method {clip(name, 80)!r}. `rpc.discover` lists them."
        )

    async def _dispatch(
        self, request_id: RequestId, method: Method, params: dict[str, Any]
    ) -> None:
        call = partial(method.function, **params)
        if method.kind is Kind.COMMAND:
            self._answer(request_id, await self.runtime.database.commit(call))
        elif method.kind is Kind.QUERY:
            self._answer(request_id, await self.runtime.database.query(call))
        elif not method.is_slow(params):
            self._answer(request_id, await call(self))
        elif len(self._background) < MAX_BACKGROUND:
            self._background[scope := trio.CancelScope()] = request_id
            self._nursery.start_soon(self._in_background, scope, call)
        else:
            raise Refusal("too-many-requests", "Wait for some of your slow calls to finish.")

    async def _in_background(
        self, scope: trio.CancelScope, call: Callable[["Peer"], Awaitable[object]]
    ) -> None:
        request_id = self._background[scope]
        try:
            with scope:
                self._answer(request_id, await call(self))
            if scope.cancelled_caught:
                raise Refusal("cancelled", "You cancelled this call.")
        except Exception as error:
            self._refuse(request_id, error)
        finally:
            del self._background[scope]

    def _answer(self, request_id: RequestId, value: object) -> None:
        if request_id is not UNSET:
            self.outgoing.put(frames.result(request_id, value))

    def _refuse(self, request_id: RequestId, error: Exception) -> None:
        if not isinstance(error := disk.explained(error), Refusal):
            logger.error("a request failed", exc_info=error)
            error = Refusal("internal-error", "The host failed; `botharness logs` says why.")
        if request_id is not UNSET:
            self.outgoing.put(frames.error(request_id, error))
