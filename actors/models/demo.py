"""A scripted stand-in for a model, so that the whole loop can be tried without a key.

It is a connection that answers in OpenAI's format, so only the socket is left out.
"""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import httpcore2
import msgspec
import trio
from msgspec import Struct, field

from harness.quoting import clip, is_from_host
from harness.sessions.inputs import is_time_stamp

LABEL = "(Scripted demo, not an AI.)"
FRAGMENTS = 6
SECONDS_BETWEEN_FRAGMENTS = 0.04


class _Function(Struct):
    name: str


class _Tool(Struct):
    """A tool's declaration, or a call to it."""

    function: _Function
    id: str = ""


class _Message(Struct):
    role: str
    content: str
    tool_calls: list[_Tool] = []
    tool_call_id: str = ""


class _Request(Struct):
    messages: list[_Message]
    tools: list[_Tool] = []


class _About(Struct):
    state: str = "progress"


class _Line(Struct):
    """What the script looks for in a quoted line or a tool's result."""

    sender: str = field(name="from", default="")
    about: _About | None = None
    kind: str = ""  # Of the Channel, in a heading.
    mentions_you: bool = False
    text: str = ""
    instructions: str = ""
    code: str = ""
    message: str = ""


class _Call(NamedTuple):
    name: str
    arguments: dict[str, str | bool]


class DemoConnection(httpcore2.AsyncConnectionInterface):
    async def handle_async_request(self, request: httpcore2.Request) -> httpcore2.Response:
        assert isinstance(request.stream, Iterable)
        body = msgspec.json.decode(b"".join(request.stream), type=_Request)
        return httpcore2.Response(200, content=_stream(body))

    def is_available(self) -> bool:
        return True

    async def aclose(self) -> None:
        """It holds nothing."""


async def _stream(request: _Request) -> AsyncIterator[bytes]:
    tools = {tool.function.name for tool in request.tools}
    calls: list[_Call] = []
    if "create_assignment" in tools:
        calls = _orchestrate(request.messages)
        if not calls and (words := _words_of_outsiders(_new_lines(request.messages))):
            yield _chunk({"content": f"{LABEL} Your message has {_counted(words, 'word')}."})
        elif not calls and "stay_silent" in tools and request.messages[-1].role == "user":
            calls = [_Call("stay_silent", {})]
    elif "report_to_orchestrator" in tools:
        calls = _work(request.messages)
    else:
        yield _chunk({"content": f"{LABEL} OK."})
    for index, call in enumerate(calls):
        call_id = f"demo_{len(request.messages)}_{index}"
        start = {"index": index, "id": call_id, "function": {"name": call.name}}
        yield _chunk({"tool_calls": [start]})
        arguments = msgspec.json.encode(call.arguments).decode()
        size = len(arguments) // FRAGMENTS + 1
        for offset in range(0, len(arguments), size):
            if call.name == "channel_send":
                await trio.sleep(SECONDS_BETWEEN_FRAGMENTS)
            function = {"arguments": arguments[offset : offset + size]}
            yield _chunk({"tool_calls": [{"index": index, "function": function}]})
    yield _chunk({}, "tool_calls" if calls else "stop")
    yield b"data: [DONE]\n\n"


def _chunk(delta: object, finish_reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return b"data: %b\n\n" % msgspec.json.encode({"choices": [choice]})


def _orchestrate(messages: list[_Message]) -> list[_Call]:
    calls: list[_Call] = []
    sentences = [
        f"I could not start an Assignment: {refusal.message or refusal.code}"
        for refusal in _results_of("create_assignment", messages)
        if refusal.code
    ]
    lines = _new_lines(messages)
    reports = [line for line in lines if line.sender == "assignment"]
    for report in reports:
        state = (report.about or _About()).state
        sentences.append(f"The Assignment reports ({state}): {clip(report.text, 2_000)}")
    if reports:
        sentences.append("To talk to a real model, add one in Settings, and give it to me.")
    quoted = [line.text for line in _addressed(lines)]
    if said := [*quoted, *filter(None, map(_plain, _new_inputs(messages)))]:
        purpose = "Count the words and characters of a message"
        calls.append(
            _Call("create_assignment", {"purpose": purpose, "instructions": "\n".join(said)})
        )
        sentences.append("I am handing your message to an Assignment, which will count its words.")
    if sentences:
        text = " ".join([LABEL, *sentences])
        calls.append(_Call("channel_send", {"text": text, "end_turn": True}))
    return calls


def _addressed(lines: list[_Line]) -> Iterator[_Line]:
    """What the Human wrote to this bot. In a group, that takes a mention."""
    kind = ""
    for line in lines:
        if not line.sender:
            kind = line.kind
        elif line.sender == "human" and (kind != "group" or line.mentions_you):
            yield line


def _words_of_outsiders(lines: list[_Line]) -> int:
    """Such as the client of an API token. Plain text reaches them only if they wait for it."""
    return sum(len(line.text.split()) for line in lines if line.sender == "outsider")


def _work(messages: list[_Message]) -> list[_Call]:
    quoted = [line.instructions for line in _new_lines(messages)]
    text = "\n".join(filter(None, [*quoted, *map(_plain, _new_inputs(messages))]))
    if not text:
        return []
    words, characters = _counted(len(text.split()), "word"), _counted(len(text), "character")
    summary = f"The demo script counted {words} and {characters} in the message."
    return [_Call("report_to_orchestrator", {"state": "completed", "summary": summary})]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _last_turn(messages: list[_Message]) -> list[_Message]:
    """The script's own last message, if there is one, and all that followed it."""
    own = [index for index, message in enumerate(messages) if message.role == "assistant"]
    return messages[max(own, default=0) :]


def _new_inputs(messages: list[_Message]) -> list[str]:
    return [message.content for message in _last_turn(messages) if message.role == "user"]


def _new_lines(messages: list[_Message]) -> list[_Line]:
    paragraphs = (each for content in _new_inputs(messages) for each in content.split("\n\n"))
    return [line for each in filter(is_from_host, paragraphs) for line in _lines(each)]


def _plain(content: str) -> str:
    """What the Human wrote in the DM, or an Assignment's task."""
    paragraphs = content.split("\n\n")
    return "\n\n".join(e for e in paragraphs if not (is_from_host(e) or is_time_stamp(e)))


def _results_of(name: str, messages: list[_Message]) -> list[_Line]:
    turn = _last_turn(messages)
    ids = {call.id for call in turn[0].tool_calls if call.function.name == name}
    results = [message.content for message in turn if message.tool_call_id in ids]
    return [line for content in results for line in _lines(content)]


def _lines(content: str) -> Iterator[_Line]:
    for line in content.split("\n"):
        with suppress(msgspec.DecodeError):  # The Host's own lines are not JSON.
            yield msgspec.json.decode(line, type=_Line)
