"""Tool arguments that are still being written, against the standard library's parser."""

import json

from actors.agent.partial_json import StringFields
from tests.fuzz.target import Target


def _fields(text, size):
    reader, found, closed = StringFields(), [], True
    for start in range(0, len(text), size):
        for piece in reader.feed(text[start : start + size]):
            piece.text.encode()  # Half a surrogate pair could not be sent to a client.
            before = "" if closed else found.pop()[1]
            found.append((piece.key, before + piece.text))
            closed = piece.last
    return found


def check(data):
    text = data.decode(errors="replace")
    whole = _fields(text, len(text) + 1)
    assert whole == _fields(text, 1) == _fields(text, len(text) % 13 + 2)
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
        json.dumps(pairs, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return
    if isinstance(pairs, tuple):
        assert whole == [(key, value) for key, value in pairs if isinstance(value, str)]


def seeds():
    arguments = {
        "to": ["a", {"text": "no"}],
        'te"xt': 'é😀\n"\\/\u2028',
        "n": 1,
        "e": "",
        "x": None,
    }
    yield json.dumps(arguments).encode()
    yield json.dumps(arguments, ensure_ascii=False, indent=1).encode()
    yield rb'{"text": "a\ud83d b\x", "then": "c"}'


TARGETS = {"drafts": Target(check, seeds)}
