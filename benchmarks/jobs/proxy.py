"""Between a contestant and the model server: it pins the sampling and records every call."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import h11
import httpx2
import msgspec
import trio
from msgspec import Struct

from benchmarks.jobs.completion import Completion, read_completion

# A contestant's own choices of these are dropped, so that the server's hold for all.
_UNPINNED = {
    "top_p", "top_k", "min_p", "frequency_penalty", "presence_penalty",
    "max_completion_tokens", "reasoning_effort",
}  # fmt: skip


class Sampling(Struct, frozen=True):
    """Fields of every request, but for `seed`, from which that of each call is drawn."""

    model: str
    temperature: float
    seed: int
    max_tokens: int


@dataclass
class Call:
    request: dict[str, Any]
    response: bytearray = field(default_factory=bytearray)
    ended: trio.Event = field(default_factory=trio.Event)

    @property
    def completion(self) -> Completion:
        return read_completion(bytes(self.response))


class Proxy:
    """Serves one job. A call past `most_calls` is not made, and cancels `allowance`."""

    def __init__(
        self, server: httpx2.AsyncClient, job: str, sampling: Sampling, most_calls: int
    ) -> None:
        self.url = ""
        self.calls: list[Call] = []
        self.allowance = trio.CancelScope()
        self._server = server
        self._sampling = sampling
        self._most_calls = most_calls
        # One seed for all calls would give the first token of every answer the same draw. Under
        # llama.cpp, that of seed 1 is 0.997: far into the least likely words.
        self._seeds = random.Random(f"{sampling.seed} {job}")

    async def until_idle(self) -> None:
        for call in self.calls:
            await call.ended.wait()

    async def serve(self, stream: trio.SocketStream) -> None:
        """A failure of the server is raised: it ends the run, and is no contestant's fault."""
        http = h11.Connection(h11.SERVER)
        with suppress(trio.BrokenResourceError, h11.RemoteProtocolError):
            if not (request := await _receive(stream, http)):
                return
            head, body = request
            if not head.target.endswith(b"/chat/completions"):
                await self._forward(stream, http, head, body, bytearray())
            elif len(self.calls) == self._most_calls:
                self.allowance.cancel()
            else:
                self.calls.append(call := Call(self._pinned(msgspec.json.decode(body))))
                try:
                    body = msgspec.json.encode(call.request)
                    await self._forward(stream, http, head, body, call.response)
                finally:
                    call.ended.set()

    def _pinned(self, request: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in request.items() if key not in _UNPINNED}
        usage = {"stream_options": {"include_usage": True}} if request.get("stream") else {}
        seed = {"seed": self._seeds.getrandbits(31)}
        return kept | usage | msgspec.structs.asdict(self._sampling) | seed

    async def _forward(
        self,
        stream: trio.SocketStream,
        http: h11.Connection,
        head: h11.Request,
        body: bytes,
        record: bytearray,
    ) -> None:
        url = self._server.base_url.copy_with(raw_path=head.target)
        async with self._server.stream(head.method.decode(), url, content=body) as response:
            kind = response.headers.get("content-type", "text/plain")
            headers = [("content-type", kind), ("connection", "close")]
            start = h11.Response(status_code=response.status_code, headers=headers)
            await stream.send_all(http.send(start))
            async for data in response.aiter_bytes():
                record += data
                await stream.send_all(http.send(h11.Data(data=data)))
            await stream.send_all(http.send(h11.EndOfMessage()))


async def _receive(
    stream: trio.SocketStream, http: h11.Connection
) -> tuple[h11.Request, bytes] | None:
    body = b""
    while True:
        match event := http.next_event():
            case h11.Request():
                head = event
            case h11.Data():
                body += event.data
            case h11.EndOfMessage():
                return head, body
            case h11.ConnectionClosed():
                return None
            case _:
                http.receive_data(await stream.receive_some())


@asynccontextmanager
async def open_proxy(
    server: httpx2.AsyncClient, job: str, sampling: Sampling, most_calls: int
) -> AsyncIterator[Proxy]:
    proxy = Proxy(server, job, sampling, most_calls)
    async with trio.open_nursery() as nursery:
        [listener] = await nursery.start(partial(trio.serve_tcp, proxy.serve, 0, host="127.0.0.1"))
        path = server.base_url.path.rstrip("/")
        proxy.url = f"http://127.0.0.1:{listener.socket.getsockname()[1]}{path}"
        yield proxy
        nursery.cancel_scope.cancel()
