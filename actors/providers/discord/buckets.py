"""Discord's rate limits. Heeding them matters: it blocks an address that is refused too often."""

from collections.abc import Mapping
from math import isfinite

import trio
from cachetools import LRUCache


class Buckets:
    """Several routes can share a bucket, and each channel or server has its own copy of it."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._empty_until = LRUCache[tuple[str, str], float](4096)
        self._all_empty_until = 0.0

    def wait(self, route: str, resource: str) -> float:
        until = self._empty_until.get(self._key(route, resource), 0)
        return max(0, max(until, self._all_empty_until) - trio.current_time())

    def note(self, route: str, resource: str, headers: Mapping[str, str]) -> None:
        if name := headers.get("x-ratelimit-bucket"):
            self._names[route] = name
        if headers.get("x-ratelimit-remaining") == "0":
            self.pause(route, resource, seconds(headers.get("x-ratelimit-reset-after")))

    def pause(self, route: str, resource: str, wait: float) -> None:
        self._empty_until[self._key(route, resource)] = trio.current_time() + wait

    def pause_all(self, wait: float) -> None:
        self._all_empty_until = trio.current_time() + wait

    def _key(self, route: str, resource: str) -> tuple[str, str]:
        return self._names.get(route, route), resource


def seconds(header: str | None) -> float:
    """One second if the header is missing or makes no sense."""
    try:
        found = float(header or "")
    except ValueError:
        return 1
    return found if isfinite(found) and found >= 0 else 1
