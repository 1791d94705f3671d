"""Just enough of a Session to drive the model layer."""

import json

import httpcore2
import pytest
from msgspec.structs import replace

from actors.models.connections import Connections
from actors.models.demo import DemoConnection
from actors.models.endpoint import ModelEndpoint
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from harness.models.keys import Secrets
from harness.models.records import Api, Model
from harness.sessions.events import EpochStarted, Input, InputCause, ToolResult, ToolSpec
from tests.kit.fake_requests import API_AT, Request

APIS = [Api.OPENAI, Api.OPENAI_RESPONSES, Api.ANTHROPIC]
SCHEMA = '{"type":"object","properties":{"text":{"type":"string"}}}'
EPOCH = EpochStarted("", "", "You are terse.", (ToolSpec("note", "Takes a note.", SCHEMA),))


def model_at(server, api=Api.OPENAI, model="m", **options):
    """`server` is the fake, or an address."""
    base_url = getattr(server, "base_url", server)
    return Model(name=model, api=api, base_url=base_url, model=model, **options)


def request_of(prompt, entries):
    """What the server would see, without sending it."""
    path = next(path for path, api in API_AT.items() if api == prompt.model.api)
    return Request(0, path, {"anthropic-version": "any"}, prompt.body(entries))


def events(*values):
    data = [value if isinstance(value, str) else json.dumps(value) for value in values]
    return "".join(f"data: {each}\n\n" for each in data).encode()


def bare(blocks):
    """Without what only the Responses API adds."""
    extras = ("item_id", "phase")
    return [replace(b, **{name: None for name in extras if hasattr(b, name)}) for b in blocks]


def human(text):
    return Input(text, InputCause.HUMAN)


async def read(api, chunks, content_type="text/event-stream"):
    """One attempt whose stream arrives in exactly these chunks."""

    async def stream():
        for chunk in chunks:
            yield chunk

    class Canned(DemoConnection):
        async def handle_async_request(self, request):
            return httpcore2.Response(200, headers={"content-type": content_type}, content=stream())

    model = model_at("http://127.0.0.1/v1", api)
    return await ModelEndpoint(model, Secrets(), Connections(Canned)).attempt(b"{}", None)


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def fragment(index, id=None, **function):
    return delta(tool_calls=[{"index": index, "id": id, "function": function}])


async def once(caller, model):
    """One attempt, with no retries."""
    return await caller.attempt(model, Prompt(model, EPOCH, "s", 0).body([human("Hi")]), None)


class Conversation:
    """Also a Listener, which records what it hears."""

    def __init__(self, caller, model, epoch=EPOCH):
        self.caller = caller
        self.entries = []
        self.heard = []
        self.prompt = Prompt(model, epoch, "session-1", 0)

    def text(self, fragment):
        pass

    def arguments(self, call, name, fragment):
        self.heard.append((call, name, fragment))

    def progressed(self):
        pass

    def retrying(self):
        self.heard.append("retrying")

    def restart(self):
        self.prompt = Prompt(self.prompt.model, self.prompt.epoch, "session-1", 0)

    def new_epoch(self, model, **changes):
        epoch = replace(self.prompt.epoch, **changes)
        self.prompt = Prompt(model, epoch, "session-1", len(self.entries))

    async def step(self, text=None):
        """Add an input if there is one, call the model, and answer each of its tool calls."""
        if text is not None:
            self.entries.append(human(text))
        response = await self.caller.respond(self.prompt, self.entries, self)
        self.entries += [response, *(ToolResult(call.id, "done") for call in response.calls)]
        return response

    async def failure(self):
        with pytest.raises(ModelFault) as raised:
            await self.step("Hi")
        return raised.value.failure
