"""A model's text and arguments, through the code that takes what it meant."""

import json

import msgspec

from actors.host.root import TOOLS
from actors.lenient import arguments
from harness.errors import Refusal
from harness.sessions.events import Response, Stop
from tests.fuzz.target import Target
from tests.lenient import samples

_TOOLS = {tool.name: tool for tools in TOOLS.values() for tool in tools}


def check_text(data):
    """The same Response however the text is split, and a draft that equals its text."""
    text = data.decode(errors="replace")
    stop = Stop.LENGTH if len(data) % 5 == 0 else Stop.COMPLETE
    response, _ = samples.streamed([text], stop=stop)
    for size in (1, len(data) % 13 + 2):
        fragments = [text[start : start + size] for start in range(0, len(text), size)]
        assert samples.streamed(fragments, stop=stop)[0] == response
    assert msgspec.json.decode(msgspec.json.encode(response), type=Response) == response
    assert stop is Stop.COMPLETE or not response.calls
    if not set(text) & set("<[{(`~◁"):
        assert response.text == text


def check_arguments(data):
    """Every tool takes them or refuses them, and the same once they are logged."""
    written = data.decode(errors="replace")
    logged = arguments.as_json(written)
    for tool in _TOOLS.values():
        assert _parsed(tool, written) == _parsed(tool, logged)


def _parsed(tool, written):
    try:
        return repr(tool.parse(written))
    except Refusal as refusal:
        return refusal.code


def _texts():
    forms = samples.MARKED | samples.UNMARKED | samples.WHOLE_REPLIES
    for text in (*forms.values(), *samples.BROKEN, *samples.PLAIN):
        yield text.encode()
    yield f"Hm.</think>So <think>a</think> `b`\n{samples.HERMES}\n<tool_response>".encode()


def _arguments():
    sending = {"text": "é😀", "file_ids": "['a']", "reply_to": "null", "end_turn": "true"}
    yield json.dumps(json.dumps(sending)).encode()
    yield b"{'file_path': 'a', line: 2.0, 'limit': [''],}"
    yield rb'{"arguments": {"command": "a\d\ud83d\ude00", "access": "NETWORK"}}'
    yield b'{"effects": {"namespace": 1.10, "payload": "{\\"changes\\": [{\\"value\\": 1e9}]}"}}'


TARGETS = {
    "model-text": Target(check_text, _texts),
    "tool-arguments": Target(check_arguments, _arguments),
}
