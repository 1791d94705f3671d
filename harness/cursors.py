"""Opaque page cursors, each bound to the query that made it."""

import base64
from typing import TypeVar

import msgspec

from harness.errors import Refusal

P = TypeVar("P")


def encode(query: str, position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode((query, position))).decode()


def decode(cursor: str, query: str, kind: type[P]) -> P:
    try:
        made_by, position = msgspec.msgpack.decode(
            base64.urlsafe_b64decode(cursor), type=tuple[str, msgspec.Raw]
        )
        if made_by == query:
            return msgspec.msgpack.decode(position, type=kind)
    except (ValueError, RecursionError):
        pass
    raise Refusal(
        "invalid-cursor", "That cursor does not belong to this query; start again without one."
    )
