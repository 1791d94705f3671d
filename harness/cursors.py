"""Opaque page cursors, each bound to the query that made it."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

import msgspec

from harness.errors import Refusal

P = TypeVar("P")
R = TypeVar("R")

# Sorts after any row id, for a query that starts at the newest row.
END = 2**53
RowId: Any = Annotated[int, msgspec.Meta(ge=0, le=END)]

# A page stays below the 1 MiB that WebSocket clients commonly accept.
PAGE_BYTES = 700_000


def digest(value: object) -> str:
    """A short name for a query with many filters, or for anything else too long to carry."""
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=8).hexdigest()


def encode(query: str, position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode((query, position))).decode()


def decode(cursor: str, query: str, kind: type[P]) -> P:
    try:
        made_by, position = msgspec.msgpack.decode(
            base64.urlsafe_b64decode(cursor), type=tuple[str, msgspec.Raw]
        )
        if made_by == query:
            return msgspec.msgpack.decode(position, type=kind)
    except (ValueError, RecursionError, msgspec.DecodeError):
        pass
    raise Refusal(
        "invalid-cursor", "That cursor does not belong to this query; start again without one."
    )


def cut(
    rows: list[R], limit: int, query: str, position: Callable[[R], object], budget: int = PAGE_BYTES
) -> tuple[list[R], str | None]:
    """Split the result of a query for `limit + 1` rows into a page and the cursor to the next.

    Rows are measured as JSON, where escapes can make a text six times as long.
    """
    sizes = enumerate(len(msgspec.json.encode(row)) for row in rows[:limit])
    page = rows[: len(within_budget(sizes, budget))]
    return page, encode(query, position(page[-1])) if len(rows) > len(page) else None


def within_budget(sizes: Iterable[tuple[int, ...]], budget: int = PAGE_BYTES) -> list[int]:
    """The leading keys of `(key, bytes)` rows that fit one page. The first always does."""
    keys: list[int] = []
    total = 0
    for key, size in sizes:
        total += size
        if keys and total > budget:
            break
        keys.append(key)
    return keys
