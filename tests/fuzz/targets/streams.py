"""A model server's bytes, through the framing of events and each API's reader."""

import json
from collections import defaultdict
from functools import partial
from itertools import takewhile

import httpcore2
import msgspec
import trio

from actors.models.endpoint import ModelEndpoint
from actors.models.fault import ModelFault
from actors.models.wires import WIRES
from harness.models.keys import Secrets
from harness.models.records import Api, Model
from harness.sessions.events import EpochStarted, Response
from harness.usage.records import Spending
from tests.fuzz.target import Target
from tests.kit import fake_streams
from tests.kit.fake_model import calls, raw_call, say

_ENDS = {
    Api.OPENAI: [b"[DONE]", b'"finish_reason":"', b'"message"'],
    Api.ANTHROPIC: [b"message_stop", b"stop_reason"],
    Api.OPENAI_RESPONSES: [b"response.completed", b"response.incomplete"],
}


class _Server:
    """Stands in for the connections of an Endpoint, and for its listener."""

    def __init__(self, chunks):
        self.heard = defaultdict(str)
        self._chunks = chunks

    async def __aiter__(self):
        for chunk in self._chunks:
            yield chunk

    async def exchange(self, request, read):
        headers = {"content-type": "text/event-stream"}
        return await read(httpcore2.Response(200, headers=headers, content=self))

    def progressed(self):
        pass

    def arguments(self, call, name, fragment):
        self.heard[call] += fragment

    def text(self, fragment):
        self.heard["text"] += fragment


def _read(model, chunks):
    server = _Server(chunks)
    try:
        return trio.run(
            ModelEndpoint(model, Secrets(), server).attempt, b"{}", server
        ), server.heard
    except ModelFault as fault:
        assert fault.failure.detail.isprintable()
        return fault.failure, server.heard


def check(api, data):
    """A whole answer or a fault, however the bytes are split. An answer can be stored and sent."""
    model = Model(name="m", api=api, base_url="http://127.0.0.1/v1", model="m")
    outcome, heard = _read(model, [data])
    size = len(data) % 97 + 1
    assert (outcome, heard) == _read(model, [data[n : n + size] for n in range(0, len(data), size)])
    if not isinstance(outcome, Response):
        return
    assert b"\\u" in data or any(end in data for end in _ENDS[api]), "a cut stream was taken"
    for number, call in enumerate(outcome.calls):
        assert call.arguments == (heard[number] or "{}"), "the draft differs from the call"
    assert msgspec.json.decode(msgspec.json.encode(outcome), type=Response) == outcome
    assert all(0 <= n < 2**53 for n in msgspec.structs.astuple(Spending.of_call(outcome.usage)))
    request = WIRES[api].request(model, EpochStarted(model.origin, "", "", ()), "session")
    request.append(outcome, bound=True)
    json.loads(request.body())


def _seeds(render):
    send = raw_call("channel_send", '{"text":"a\\né😀"}', "call_1")
    answers = [
        say("Hello, 世界.", reasoning="Let me see."),
        calls(send, raw_call("list_assignments", "", "call_2"), text="So.", reasoning="Well."),
        say("Cut").by_length(),
        send.filtered(),
        say("Half").failing(),
    ]
    for answer in answers:
        rendered = list(render(answer, "m", fake_streams.Tokens(9, 2, 3)))
        pieces = [piece.data for piece in rendered]
        yield b"".join(pieces)
        yield b"".join(pieces[:-1])
        yield b"".join(piece.data for piece in takewhile(lambda each: not each.closing, rendered))
    yield b"\xef\xbb\xbf: ping\r\nretry: 5\r\nid: 1\r\n\r\n" + b"".join(pieces).replace(
        b"\n", b"\r"
    )


TARGETS = {
    f"{api}-stream": Target(partial(check, api), partial(_seeds, render))
    for api, render in {
        Api.OPENAI: fake_streams.openai_stream,
        Api.ANTHROPIC: partial(fake_streams.anthropic_stream, signature="signed"),
        Api.OPENAI_RESPONSES: partial(fake_streams.responses_stream, encrypt=str.upper),
    }.items()
}
