"""One attempt at a model call: a request out, and a Response or a fault back."""

import math
from contextlib import suppress

import httpx2
import msgspec
import trio
from msgspec.structs import replace

from actors.lenient.reply import Listener
from actors.models.connections import Connections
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
        self._url = httpx2.URL(self._wire.request.url(model))
        headers = {
            "host": self._url.netloc.decode(),
            "user-agent": "botharness",
            "accept-encoding": "identity",
            "content-type": "application/json",
            **self._wire.request.headers(model, secrets.key),
            **secrets.headers,
        }
        self._headers = httpx2.Headers(headers)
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
        request = self._request(httpx2.URL(url), body)
        with suppress(httpx2.RequestError):
            async with self._connections.exchange(request) as response:
                document = await _read(response, MAX_DOCUMENT_BYTES)
                return document if response.is_success else b""
        return b""

    async def transcribe(self, name: str, audio: bytes) -> str:
        """By OpenAI's transcription API. Raises ModelFault, as `attempt` does."""
        request = httpx2.Request(
            "POST",
            f"{self.model.base_url}/audio/transcriptions",
            headers={key: value for key, value in self._headers.items() if key != "content-type"},
            data={"model": self.model.model},
            files={"file": (name, audio)},
            extensions=self._extensions,
        )
        try:
            async with self._connections.exchange(request) as response:
                body = await _read(response, MAX_DOCUMENT_BYTES)
            if response.is_success:
                return msgspec.json.decode(body, type=_Transcription).text
            text = body[:MAX_ERROR_BYTES].decode(errors="replace")
            fault = fault_from_response(response.status_code, response.headers, text)
        except httpx2.RequestError as error:
            fault = self._network_fault(error)
        except (msgspec.DecodeError, UnicodeError):
            detail = "The server did not answer with a transcript; check its address."
            fault = ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail))
        fault.failure = replace(fault.failure, detail=self._presentable(fault.failure.detail))
        raise fault

    def _request(self, url: httpx2.URL, body: bytes) -> httpx2.Request:
        request = httpx2.Request(
            "POST" if body else "GET",
            url,
            headers=self._headers,
            stream=httpx2.ByteStream(body),
            extensions=self._extensions,
        )
        if body:
            request.headers["content-length"] = str(len(body))
        return request

    async def _exchange(self, body: bytes, reading: Reading) -> ModelFault | None:
        """Returns what kept the response from being read to its end."""
        limit = self.model.reply_timeout or REPLY_TIMEOUT
        with trio.move_on_after(limit):
            try:
                async with self._connections.exchange(self._request(self._url, body)) as response:
                    if response.is_success:
                        return await self._listen(response, reading)
                    error = await _read(response, MAX_ERROR_BYTES, ERROR_BODY_TIMEOUT)
                    text = error.decode(errors="replace")
                    return fault_from_response(response.status_code, response.headers, text)
            except httpx2.RequestError as error:
                return self._network_fault(error)
        detail = f"The model did not finish its answer within {limit:g} seconds."
        return ModelFault(Failure(FailureCode.MODEL_UNREACHABLE, detail))

    async def _listen(self, response: httpx2.Response, reading: Reading) -> ModelFault | None:
        """Only more of the answer ends a silence: comments, pings and empty chunks do not."""
        reply = reading.reply
        # Only a cancellation unwinds all of httpx2's nested generators; a `break` would leave
        # them to the garbage collector.
        with trio.move_on_after(self._idle_timeout) as waiting:
            async for chunk in response.aiter_bytes():
                if reading.is_over:
                    continue
                before = reply.progress, reply.stop_reason
                reading.feed(chunk)
                if reading.is_over:
                    waiting.relative_deadline = DRAIN_TIMEOUT
                elif before != (reply.progress, reply.stop_reason):
                    stopped = reply.stop_reason is not None
                    waiting.relative_deadline = USAGE_TIMEOUT if stopped else self._idle_timeout
        self.software = f"{response.headers.get('server', '')} {reply.fingerprint}"
        return self._silence() if waiting.cancelled_caught else None

    def _network_fault(self, error: httpx2.RequestError) -> ModelFault:
        server = self._url.netloc.decode()
        match error:
            case httpx2.ConnectError() if is_untrusted(error):
                detail = f"The certificate of {server} is not trusted."
                return ModelFault(Failure(FailureCode.MODEL_UNAVAILABLE, detail))
            case httpx2.ConnectError() | httpx2.ConnectTimeout():
                return TransientFault(f"Could not connect to {server}.")
            case httpx2.ProxyError():
                return TransientFault(f"The proxy would not connect to {server}.")
            case httpx2.TimeoutException():
                return self._silence()
            case _:
                return TransientFault(f"The answer from {server} broke off before its end.")

    def _silence(self) -> ModelFault:
        server = self._url.netloc.decode()
        return TransientFault(f"{server} was silent for {self._idle_timeout:g} seconds.")

    def _presentable(self, detail: str) -> str:
        detail = Redactor(self._secrets.values).in_complaint(detail[:MAX_ERROR_BYTES])
        printable = "".join(each if each.isprintable() else " " for each in detail)
        return clip(" ".join(printable.split()), MAX_DETAIL_CHARACTERS)


async def _read(response: httpx2.Response, most_bytes: int, seconds: float = math.inf) -> bytes:
    """As much of the body as comes in time and fits."""
    body = bytearray()
    with trio.move_on_after(seconds) as reading, suppress(httpx2.RequestError):
        async for chunk in response.aiter_bytes():
            body += chunk[: most_bytes - len(body)]
            if len(body) == most_bytes:
                reading.cancel()
    return bytes(body)
