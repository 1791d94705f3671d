"""One attempt at a model call: a request out, and a Response or a fault back."""

import ssl
from contextlib import suppress

import httpx2
import msgspec
import trio
from msgspec.structs import replace

from actors.models.connections import Connections
from actors.models.fault import ModelFault, TransientFault
from actors.models.listener import Listener
from actors.models.reply import MAX_CHARACTERS, Reply
from actors.models.server_errors import fault_from_response
from actors.models.wires import WIRES
from harness.models.records import Model
from harness.quoting import clip
from harness.sessions.events import Failure, FailureCode, Response

CONNECT_TIMEOUT = 15.0
IDLE_TIMEOUT = 300.0
REPLY_TIMEOUT = 3600.0
DRAIN_TIMEOUT = 0.25  # How long a finished reply waits for its connection to become reusable.
ERROR_BODY_TIMEOUT = 5.0
MAX_ERROR_BYTES = 64 * 1024
MAX_DETAIL_CHARACTERS = 300


class Endpoint:
    """All that is the same for each call to one model, prepared once."""

    def __init__(self, model: Model, key: str | None, connections: Connections) -> None:
        self.model = model
        self._key = key
        self._connections = connections
        self._wire = WIRES[model.api]
        self._url = httpx2.URL(self._wire.request.url(model))
        headers = {
            "host": self._url.netloc.decode(),
            "user-agent": "botharness",
            "accept-encoding": "identity",
            "content-type": "application/json",
            **self._wire.request.headers(model, key),
        }
        self._headers = httpx2.Headers(headers)
        self._idle_timeout = idle = model.idle_timeout or IDLE_TIMEOUT
        self._extensions = {"timeout": {"connect": CONNECT_TIMEOUT, "write": idle, "read": idle}}

    async def attempt(self, body: bytes, listener: Listener | None) -> Response:
        """Raises ModelFault, whose detail is one short line without the key."""
        try:
            return await self._attempt(body, listener)
        except ModelFault as fault:
            fault.failure = replace(fault.failure, detail=self._presentable(fault.failure.detail))
            raise fault from None

    async def _attempt(self, body: bytes, listener: Listener | None) -> Response:
        request = httpx2.Request(
            "POST",
            self._url,
            headers=self._headers,
            stream=httpx2.ByteStream(body),
            extensions=self._extensions,
        )
        request.headers["content-length"] = str(len(body))
        limit = self.model.reply_timeout or REPLY_TIMEOUT
        with trio.move_on_after(limit):
            try:
                async with self._connections.exchange(request) as response:
                    if response.is_success and is_event_stream(response):
                        return await self._read_stream(response, listener)
                    error = await _read_error(response)
                    raise fault_from_response(response.status_code, response.headers, error)
            except httpx2.RequestError as error:
                raise self._network_fault(error) from None
        detail = f"The model did not finish its answer within {limit:g} seconds."
        raise ModelFault(Failure(FailureCode.MODEL_UNREACHABLE, detail))

    async def _read_stream(self, response: httpx2.Response, listener: Listener | None) -> Response:
        reply = Reply(self.model.origin, listener)
        stream = self._wire.stream(reply)
        fault: ModelFault | None = None
        # Only a cancellation unwinds all of httpx2's nested generators; a `break` would leave
        # them to the garbage collector.
        with trio.CancelScope() as reading:
            try:
                async for event in httpx2.EventSource(response, MAX_CHARACTERS):
                    if fault or reply.terminated or not event.data:
                        continue
                    try:
                        stream.feed(event.data)
                    except ModelFault as reported:
                        fault = reported
                    except (msgspec.DecodeError, RecursionError):
                        fault = TransientFault("The server sent an answer that cannot be read.")
                    if fault or reply.terminated:
                        reading.relative_deadline = DRAIN_TIMEOUT
            except httpx2.RequestError:
                if not (fault or reply.terminated):
                    raise
        if fault:
            raise fault
        return reply.response()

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
                return TransientFault(f"{server} was silent for {self._idle_timeout:g} seconds.")
            case _:
                return TransientFault(f"The answer from {server} broke off before its end.")

    def _presentable(self, detail: str) -> str:
        if self._key:
            detail = detail.replace(self._key, "[key]")
        printable = "".join(each if each.isprintable() else " " for each in detail)
        return clip(" ".join(printable.split()), MAX_DETAIL_CHARACTERS)


def is_event_stream(response: httpx2.Response) -> bool:
    return "text/event-stream" in response.headers.get("content-type", "").lower()


async def _read_error(response: httpx2.Response) -> bytes:
    """As much of the body as comes promptly and fits. The status says enough without it."""
    body = b""
    with trio.move_on_after(ERROR_BODY_TIMEOUT) as reading, suppress(httpx2.RequestError):
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > MAX_ERROR_BYTES:
                reading.cancel()
    return body[:MAX_ERROR_BYTES]


def is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
