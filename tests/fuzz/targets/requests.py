"""What a client sends: RPC frames with their params, and the cursors in them."""

import base64
import json
from contextlib import closing, suppress
from functools import cache

import apsw
import msgspec

from gateway import methods
from gateway.rpc import frames
from harness import cursors
from harness.errors import Refusal
from tests.fuzz.target import Target

_every_method = cache(methods.every)
_POSITIONS = (str, cursors.RowId, tuple[float, str], tuple[cursors.RowId, bool])


def check_frame(data):
    """Params or a refusal, and an answer under the id that a second parser finds."""
    text = data.decode(errors="replace")
    try:
        request = frames.parse(text)
    except Refusal as refusal:
        json.loads(frames.error(None, refusal))
        return
    if request.id is msgspec.UNSET:
        return
    answer = frames.result(request.id, None)
    if isinstance(request.method, str) and (method := _every_method().get(request.method)):
        try:
            method.parse(request.params)
        except Refusal as refusal:
            answer = frames.error(request.id, refusal)
    with suppress(RecursionError):
        assert json.loads(answer)["id"] == json.loads(text, parse_int=_number)["id"]


def _number(digits):
    return int(digits[:1000])


def frame_seeds():
    calls = {
        "channel.send": {"channel_id": "a", "message_id": "m", "text": "é", "file_ids": ["f"]},
        "channel.timeline": {"channel_id": "a", "limit": 200, "cursor": None},
        "schedule.create": {"bot_id": "a", "text": "t", "every_seconds": 1.5},
        "settings.set": {"assignment_limit": 3, "auto_accept_invites": True},
        "model.add": {"name": "m", "api": "openai", "extra_body": {"a": [1]}},
    }
    for number, (method, params) in enumerate(calls.items()):
        frame = {"jsonrpc": "2.0", "id": [1, "a", 1.5][number % 3], "method": method}
        yield json.dumps(frame | {"params": params}).encode()


def check_cursor(data):
    """A refusal, or a position that SQLite takes and that the same query would have made."""
    for cursor in (data.decode(errors="replace"), base64.urlsafe_b64encode(data).decode()):
        for kind in _POSITIONS:
            with suppress(Refusal), closing(apsw.Connection(":memory:")) as database:
                position = cursors.decode(cursor, "query", kind)
                assert cursor.isascii() and b"query" in base64.urlsafe_b64decode(cursor)
                values = position if isinstance(position, tuple) else (position, 0)
                database.execute("SELECT ?, ?", values).fetchall()


def cursor_seeds():
    for query in ("query", "other"):
        for position in ("é", cursors.END, (1.5, "a"), (7, True)):
            yield base64.urlsafe_b64decode(cursor := cursors.encode(query, position))
            yield cursor.encode()


TARGETS = {"rpc": Target(check_frame, frame_seeds), "cursor": Target(check_cursor, cursor_seeds)}
