"""Writing in OpenAI's shapes. Nothing leaves before all that it may tell of is on disk."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import trio

from actors.store.database import Database
from gateway.http import bodies
from gateway.http.asgi import Send
from harness.chat_api.records import Answer
from harness.errors import Refusal

_REQUEST, _SERVER = "invalid_request_error", "server_error"


class _Kind(NamedTuple):
    status: int
    type: str
    code: str | None = None  # Where OpenAI has one of its own.
    should_retry: bool = False  # The official SDKs obey this.


_KINDS = {
    "invalid-params": _Kind(400, _REQUEST),
    "conflict": _Kind(400, "idempotency_error", "idempotency_key_in_use"),
    "unauthorized": _Kind(401, _REQUEST, "invalid_api_key"),
    "forbidden-host": _Kind(403, _REQUEST),
    "forbidden-origin": _Kind(403, _REQUEST),
    "not-found": _Kind(404, _REQUEST, "model_not_found"),
    "unknown-url": _Kind(404, _REQUEST),
    "timed-out": _Kind(408, _REQUEST, should_retry=True),
    "too-large": _Kind(413, _REQUEST),
    "rate-limited": _Kind(429, "rate_limit_error", "rate_limit_exceeded", should_retry=True),
    "share-spent": _Kind(429, "insufficient_quota", "insufficient_quota"),
    "turn-failed": _Kind(502, _SERVER),
    "bot-paused": _Kind(503, _SERVER),
    "still-working": _Kind(504, _SERVER, should_retry=True),
}
_TROUBLE = _Kind(503, _SERVER, should_retry=True)
_LONGEST_RETRY_SECONDS = 60  # Past this, an SDK ignores the header and comes back at once.


class Responder:
    def __init__(self, database: Database, send: Send, connection: trio.CancelScope) -> None:
        self.is_streaming = False
        self._database = database
        self._send = send
        self._connection = connection

    async def whole(self, body: object) -> None:
        await self._database.durable()
        await self._start(200, "application/json", {})
        await self._write(msgspec.json.encode(body), last=True)

    async def event(self, body: object) -> None:
        await self._database.durable()
        await self._stream(b"data: " + msgspec.json.encode(body) + b"\n\n")

    async def keep_alive(self) -> None:
        await self._stream(b": working\n\n")

    async def end_stream(self) -> None:
        await self._write(b"data: [DONE]\n\n", last=True)

    async def refuse(self, refusal: Refusal) -> None:
        kind = _KINDS.get(refusal.code, _TROUBLE)
        # The host's own troubles can name its files, and the caller may be a guest.
        message = "The host cannot take it now. Try again." if kind is _TROUBLE else refusal.message
        code = kind.code or refusal.code.replace("-", "_")
        error = {"message": message, "type": kind.type, "param": refusal.details.get("param")}
        body = msgspec.json.encode({"error": error | {"code": code}})
        if self.is_streaming:
            await self._write(b"data: " + body + b"\n\n", last=True)
            return
        should_retry, headers = kind.should_retry, {}
        if isinstance(wait := refusal.details.get("retry_after"), float | int):
            should_retry, headers["retry-after"] = wait <= _LONGEST_RETRY_SECONDS, math.ceil(wait)
        told = {"x-should-retry": str(should_retry).lower(), **headers}
        challenge = {"www-authenticate": "Bearer"} if kind.status == 401 else {}
        await self._start(kind.status, "application/json", told | challenge)
        await self._write(body, last=True)

    async def _stream(self, data: bytes) -> None:
        if not self.is_streaming:
            self.is_streaming = True
            await self._start(200, "text/event-stream; charset=utf-8", {"x-accel-buffering": "no"})
        await self._write(data)

    async def _start(self, status: int, content_type: str, more: Mapping[str, object]) -> None:
        named = {"content-type": content_type, "cache-control": "no-store", **more}
        headers = [(name.encode(), str(value).encode()) for name, value in named.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def _write(self, data: bytes, *, last: bool = False) -> None:
        """A client that stops reading is cut off."""
        self._connection.deadline = trio.current_time() + bodies.STALL_SECONDS
        try:
            await self._send({"type": "http.response.body", "body": data, "more_body": not last})
        finally:
            self._connection.deadline = math.inf


class Completion(NamedTuple):
    """What all the parts of one have in common."""

    id: str
    created: int
    model: str

    def whole(self, text: str, answer: Answer) -> object:
        message = {"role": "assistant", "content": text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._of("chat.completion", [choice]) | {"usage": _usage(answer)}

    def chunk(self, delta: Mapping[str, str], finish_reason: str | None = None) -> object:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return self._of("chat.completion.chunk", [choice])

    def usage_chunk(self, answer: Answer) -> object:
        return self._of("chat.completion.chunk", []) | {"usage": _usage(answer)}

    def _of(self, kind: str, choices: list[object]) -> dict[str, object]:
        return self._asdict() | {"object": kind, "choices": choices}


def _usage(answer: Answer) -> dict[str, int]:
    return {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.input_tokens + answer.output_tokens,
    }
