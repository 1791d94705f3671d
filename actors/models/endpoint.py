"""One attempt at a model call: a request out, and a Response or a fault back."""

import math
from collections.abc import AsyncIterable
from contextlib import suppress
from functools import partial

import httpcore2
import httpx2
import msgspec
import trio
from msgspec.structs import replace

from actors.lenient.reply import Listener
from actors.models.connections import Connections, target
from actors.models.fault import ModelFault, TransientFault
from actors.models.reading import Reading
from actors.models.reply import ResponseBuilder
from actors.models.server_errors import fault_from_response
from actors.models.wires import WIRES
from actors.net.http import CONNECT_SECONDS, is_untrusted
from harness.models.keys import Secrets
from harness.models.records import Model
from harness.quoting import clip
from harness.redaction import Redactor
from harness.sessions.events import Failure, FailureCode, Response

IDLE_TIMEOUT = 300.0
REPLY_TIMEOUT = 3600.0
USAGE_TIMEOUT = 10.0  # How long a reply that has stopped waits for its usage and last event.
DRAIN_TIMEOUT = 0.25  # How long a finished reply waits for its connection to become reusable.
ERROR_BODY_TIMEOUT = 5.0
MAX_ERROR_BYTES = 64 * 1024
MAX_DOCUMENT_BYTES = 16 * 1024 * 1024
MAX_DETAIL_CHARACTERS = 500

_BROKEN = (
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.TimeoutException,
    httpx2.DecodingError,
)


class _Transcription(msgspec.Struct):
    text: str


class ModelEndpoint:
    """All that is the same for each call to one model, prepared once."""

    def __init__(self, model: Model, secrets: Secrets, connections: Connections) -> None:
        self.model = model
        self.software = ""  # What the server called itself in its latest answer.
        self._secrets = secrets
        self._connections = connections
        self._wire = WIRES[model.api]
        url = httpx2.URL(self._wire.request.url(model))
        self._url, self._server = target(url), url.netloc.decode()
        headers = {
            "host": self._server,
            "user-agent": "botharness",
            "accept-encoding": "identity",
            "content-type": "application/json",
            **self._wire.request.headers(model, secrets.key),
            **secrets.headers,
        }
        self._headers = httpx2.Headers(headers)
        self._raw_headers = self._headers.raw
        self._idle_timeout = idle = model.idle_timeout or IDLE_TIMEOUT
        self._extensions = {"timeout": {"connect": CONNECT_SECONDS, "write": idle, "read": idle}}

    async def attempt(self, body: bytes, listener: Listener | None) -> Response:
        """Raises ModelFault, whose detail is one short line without a secret."""
        reading = Reading(ResponseBuilder(self.model.origin, listener), self._wire.stream)
        try:
            return reading.finish(await self._exchange(body, reading))
        except ModelFault as fault:
            fault.failure = replace(fault.failure, detail=self._presentable(fault.failure.detail))
            fault.usage = reading.reply.usage
            fault.began = reading.began or fault.usage is not None
            raise fault from None

    async def document(self, url: str, body: bytes = b"") -> bytes:
        """What the same server has at `url`, by POST if there is a body. Empty if it has none."""
        request = self._request(target(httpx2.URL(url)), body)
        with suppress(*_BROKEN, ModelFault):
            return await self._connections.exchange(request, _document)
        return b""

    async def transcribe(self, name: str, audio: bytes) -> str:
        """By OpenAI's transcription API. Raises ModelFault, as `attempt` does."""
        form = httpx2.Request(
            "POST",
            f"{self.model.base_url}/audio/transcriptions",
            headers={key: value for key, value in self._headers.items() if key != "content-type"},
            data={"model": self.model.model},
            files={"file": (name, audio)},
        )
        request = httpcore2.Request(
            "POST",
            target(form.url),
            headers=form.headers.raw,
            content=form.read(),
            extensions=self._extensions,
        )
        try:
            body = await self._connections.exchange(request, _document)
            return msgspec.json.decode(body, type=_Transcription).text
        except ModelFault as refused:
            fault = refused
        except _BROKEN as error:
            fault = self._network_fault(error)
        except (msgspec.DecodeError, UnicodeError):
            detail = "The server did not answer with a transcript; check its address."
            fault = ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail))
        fault.failure = replace(fault.failure, detail=self._presentable(fault.failure.detail))
        raise fault

    def _request(self, url: httpcore2.URL, body: bytes) -> httpcore2.Request:
        length = [(b"content-length", b"%d" % len(body))] if body else []
        return httpcore2.Request(
            "POST" if body else "GET",
            url,
            headers=self._raw_headers + length,
            content=body,
            extensions=self._extensions,
        )

    async def _exchange(self, body: bytes, reading: Reading) -> ModelFault | None:
        """Returns what kept the response from being read to its end."""
        limit = self.model.reply_timeout or REPLY_TIMEOUT
        with trio.move_on_after(limit):
            try:
                request = self._request(self._url, body)
                return await self._connections.exchange(request, partial(self._listen, reading))
            except _BROKEN as error:
                return self._network_fault(error)
        detail = f"The model did not finish its answer within {limit:g} seconds."
        return ModelFault(Failure(FailureCode.MODEL_UNREACHABLE, detail))

    async def _listen(self, reading: Reading, response: httpcore2.Response) -> ModelFault | None:
        """Only more of the answer ends a silence: comments, pings and empty chunks do not."""
        if not httpx2.codes.is_success(response.status):
            return await _refusal(response)
        reply = reading.reply
        # Only a cancellation unwinds all of httpcore2's nested generators; a `break` would leave
        # them to the garbage collector.
        with trio.move_on_after(self._idle_timeout) as waiting:
            async for chunk in _chunks(response):
                if reading.is_over:
                    continue
                before = reply.progress, reply.stop_reason
                reading.feed(chunk)
                if reading.is_over:
                    waiting.relative_deadline = DRAIN_TIMEOUT
                elif before != (reply.progress, reply.stop_reason):
                    stopped = reply.stop_reason is not None
                    waiting.relative_deadline = USAGE_TIMEOUT if stopped else self._idle_timeout
        self.software = f"{_headers(response).get('server', '')} {reply.fingerprint}"
        return self._silence() if waiting.cancelled_caught else None

    def _network_fault(self, error: Exception) -> ModelFault:
        server = self._server
        match error:
            case httpcore2.ConnectError() if is_untrusted(error):
                detail = f"The certificate of {server} is not trusted."
                return ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail))
            case httpcore2.ConnectError() | httpcore2.ConnectTimeout():
                return TransientFault(f"Could not connect to {server}.")
            case httpcore2.ProxyError():
                return TransientFault(f"The proxy would not connect to {server}.")
            case httpcore2.TimeoutException():
                return self._silence()
            case _:
                return TransientFault(f"The answer from {server} broke off before its end.")

    def _silence(self) -> ModelFault:
        return TransientFault(f"{self._server} was silent for {self._idle_timeout:g} seconds.")

    def _presentable(self, detail: str) -> str:
        detail = Redactor(self._secrets.values).in_complaint(detail[:MAX_ERROR_BYTES])
        printable = "".join(each if each.isprintable() else " " for each in detail)
        return clip(" ".join(printable.split()), MAX_DETAIL_CHARACTERS)


def _headers(response: httpcore2.Response) -> dict[str, str]:
    return {name.decode().lower(): value.decode("latin-1") for name, value in response.headers}


def _chunks(response: httpcore2.Response) -> AsyncIterable[bytes]:
    """Unpacked, if the server has compressed what it was asked not to."""
    stream = response.stream
    assert isinstance(stream, AsyncIterable)
    if "content-encoding" not in _headers(response):
        return stream
    return httpx2.Response(response.status, headers=response.headers, content=stream).aiter_bytes()


async def _document(response: httpcore2.Response) -> bytes:
    if not httpx2.codes.is_success(response.status):
        raise await _refusal(response)
    return await _read(response, MAX_DOCUMENT_BYTES)


async def _refusal(response: httpcore2.Response) -> ModelFault:
    error = await _read(response, MAX_ERROR_BYTES, ERROR_BODY_TIMEOUT)
    return fault_from_response(response.status, _headers(response), error.decode(errors="replace"))


async def _read(response: httpcore2.Response, most_bytes: int, seconds: float = math.inf) -> bytes:
    """As much of the body as comes in time and fits."""
    body = bytearray()
    with trio.move_on_after(seconds) as reading, suppress(*_BROKEN):
        async for chunk in _chunks(response):
            body += chunk[: most_bytes - len(body)]
            if len(body) == most_bytes:
                reading.cancel()
    return bytes(body)
