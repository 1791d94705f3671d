"""A scripted model server on loopback: OpenAI chat completions and Responses, Anthropic Messages.

    async with open_fake_model(lambda request: say(f"You said {request.last.text}")) as fake:
        ...  # Point a model at `fake.base_url`.
        assert fake.rejections == []

A script takes a `Request` and returns an `Answer`; an async one can hold its response. An
exception in a script fails the test.
"""

import inspect
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import h11
import trio

from tests.kit import fake_rules, fake_services
from tests.kit.fake_answers import (
    Answer,
    call,
    calls,
    http_error,
    in_order,
    raw_call,
    raw_stream,
    say,
    silence,
)
from tests.kit.fake_requests import Request, Seen, SeenCall, SeenImage
from tests.kit.fake_streams import Piece, Tokens, anthropic_stream, openai_stream, responses_stream
from tests.kit.waiting import patiently

__all__ = [
    "Answer",
    "FakeModel",
    "Request",
    "Seen",
    "SeenCall",
    "SeenImage",
    "call",
    "calls",
    "http_error",
    "in_order",
    "open_fake_model",
    "raw_call",
    "raw_stream",
    "say",
    "silence",
]


@asynccontextmanager
async def open_fake_model(script, key=None, **options):
    """Serve until the block ends. `options` are those of `FakeModel`."""
    fake = FakeModel(script, key, **options)
    async with trio.open_nursery() as nursery:
        [listener] = await nursery.start(partial(trio.serve_tcp, fake.serve, 0, host="127.0.0.1"))
        fake.base_url = f"http://127.0.0.1:{listener.socket.getsockname()[1]}/v1"
        yield fake
        nursery.cancel_scope.cancel()


class FakeModel:
    """Every option can be reassigned while the server runs."""

    def __init__(
        self,
        script,
        key=None,
        *,
        models=None,
        context_tokens=None,
        deepseek=False,
        images=True,
        strict=True,
        service=None,
        reasons=True,
        workspace=None,
    ):
        self.script = script
        self.key = key  # If set, any other key gets 401.
        self.models = models  # If set, any other model name gets 404.
        self.context_tokens = context_tokens  # A token is four bytes.
        self.deepseek = deepseek  # Whether every assistant turn needs `reasoning_content`.
        self.images = images  # If not, an image gets 400.
        self.strict = strict  # False checks nothing and decodes only what the script reads.
        self.service = service  # The name of a preset: see `fake_services`.
        self.reasons = reasons  # If not, asking for encrypted reasoning gets 400.
        self.workspace = workspace  # If set, `anthropic-workspace-id` must name it.
        self.base_url = ""
        self.look_ups: list[Request] = []  # A service's requests that are no model calls.
        self.requests: list[Request] = []  # The refused ones too.
        self.rejections: list[str] = []  # Why each request that broke a rule got 400.
        self.connections = 0  # How many were ever accepted.
        self._open = set()
        self._cached = set()
        self._arrival = trio.Event()

    async def wait_for_requests(self, count):
        """Wait until `count` requests have arrived in all, and return the last of those."""
        with patiently():
            while len(self.requests) < count:
                await self._arrival.wait()
        return self.requests[count - 1] if count else None

    def forget(self):
        """Drop the requests so far, and the prompt cache, which a long run has no room for."""
        self.requests.clear()
        self._cached.clear()

    def hang_up(self):
        """Close every connection, busy or idle."""
        for scope in self._open:
            scope.cancel()

    async def serve(self, stream):
        self.connections += 1
        http = h11.Connection(h11.SERVER)
        with trio.CancelScope() as scope, suppress(trio.BrokenResourceError):
            self._open.add(scope)
            while request := await _receive(stream, http):
                is_look_up = self.service and request.api is None
                (self.look_ups if is_look_up else self.requests).append(request)
                self._arrival.set()
                self._arrival = trio.Event()
                await self._answer(stream, http, request)
                if http.our_state is not h11.DONE:
                    break
                http.start_next_cycle()
        self._open.remove(scope)

    async def _answer(self, stream, http, request):
        answer = (self.strict and self._refusal(request)) or self.script(request)
        if inspect.isawaitable(answer):
            answer = await answer
        if answer.silent:
            await stream.receive_some()  # Returns when the client gives up.
        else:
            if self.service == "llama.cpp":
                answer = replace(answer, headers={"server": "llama.cpp", **answer.headers})
            await _send(stream, http, answer, self._render(request, answer))

    def _refusal(self, request):
        if request.api is None:
            told = fake_services.description(self.service, request, self)
            return http_error(200, told) if told else http_error(404, f"No route {request.path}.")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        key = request.headers.get("x-api-key", bearer) if request.api == "anthropic" else bearer
        if self.key is not None and key != self.key:
            return _error(401, "authentication_error", f"Incorrect API key provided: {key}.")
        if self.workspace not in (None, request.headers.get("anthropic-workspace-id")):
            why = "anthropic-workspace-id is required when authenticating with this API key"
            return _error(400, "invalid_request_error", why)
        try:
            fake_rules.check(request, self.deepseek, self.images)
            fake_services.check(self.service, request)
            if not self.reasons and request.body.get("include"):
                raise fake_rules.Invalid("Encrypted content is not supported with this model.")
        except fake_rules.Invalid as invalid:
            self.rejections.append(str(invalid))
            return http_error(400, fake_services.refusal(self.service, str(invalid)))
        if self.models is not None and request.model not in self.models:
            return _error(404, "not_found_error", f"The model {request.model} does not exist.")
        limit = self.context_tokens
        if limit is not None and request.tokens > limit:
            overflow = {
                "anthropic": f"prompt is too long: {request.tokens} tokens > {limit} maximum",
                "openai": f"This model's maximum context length is {limit} tokens.",
                "openai-responses": "Your input exceeds the context window of this model.",
            }
            return _error(400, "invalid_request_error", overflow[request.api])
        return None

    def _render(self, request, answer):
        if answer.body is not None:
            return [Piece(answer.body, closing=True)]
        model, tokens = "fake", Tokens(len(request.raw) // 4)
        if self.strict:
            model, tokens = request.model, self._use_cache(request)

        def sign(text):
            return request.signature(text, -1) if self.strict else "unbound"

        if request.api == "anthropic":
            return list(anthropic_stream(answer, model, tokens, sign(answer.reasoning or "")))
        if request.api == "openai-responses":
            return list(responses_stream(answer, model, tokens, sign))
        if self.strict and not request.body.get("stream_options", {}).get("include_usage"):
            tokens = None
        more = fake_services.additions(self.service, request, answer) if self.service else {}
        return list(openai_stream(answer, model, tokens, **more))

    def _use_cache(self, request):
        """OpenAI caches every prefix. Anthropic caches at markers, and looks only before them."""
        readable = written = request.prefixes if fake_services.caches(self.service, request) else []
        if request.api == "anthropic":
            marked = fake_rules.marked_positions(request)
            readable = request.prefixes[: max(marked, default=-1) + 1]
            written = [request.prefixes[position] for position in marked]
        read = max((size for _, size in self._cached.intersection(readable)), default=0)
        self._cached.update(written)
        return Tokens(request.tokens, read, max((size for _, size in written), default=0) - read)


def _error(status, kind, message):
    return http_error(status, {"type": "error", "error": {"type": kind, "message": message}})


async def _receive(stream, http):
    """The next whole request, or None if the client hung up first."""
    head, body, read_at = None, [], time.perf_counter()
    while True:
        match event := http.next_event():
            case h11.Request():
                head = event
            case h11.Data():
                body.append(event.data)
            case h11.EndOfMessage():
                headers = {name.decode(): value.decode() for name, value in head.headers}
                return Request(read_at, head.target.decode(), headers, b"".join(body))
            case _:
                data = await stream.receive_some(1 << 18)
                read_at = time.perf_counter()
                if not data:
                    return None
                http.receive_data(data)


async def _send(stream, http, answer, pieces):
    headers = {"content-type": "text/event-stream", **answer.headers}
    out = http.send(h11.Response(status_code=answer.status, headers=list(headers.items())))
    room = len(b"".join(piece.data for piece in pieces)[: answer.cut_at])
    resume, said = answer.resume, ""
    for piece in pieces:
        if not room:
            break
        reached = piece.closing or (answer.pause_after and answer.pause_after in said)
        pauses = resume is not None and reached
        if pauses or answer.pace:
            await stream.send_all(out)
            out = b""
            await trio.sleep(answer.pace)
        if pauses:
            await resume.wait()
            resume = None
        data = piece.data[:room]
        out += http.send(h11.Data(data=data))
        room -= len(data)
        said += piece.said
    if answer.cut_at is None or answer.cut_cleanly:
        out += http.send(h11.EndOfMessage())
    await stream.send_all(out)
    while answer.filler:
        await trio.sleep(answer.filler[1])
        await stream.send_all(http.send(h11.Data(data=answer.filler[0])))
