"""The names of people and channels, which Slack's events leave out."""

from collections.abc import Iterable

import trio
from cachetools import LRUCache

from actors.providers.adapter import Fault
from actors.providers.slack.api import Api
from actors.providers.slack.shapes import Info, Profile

_MOST = 5000
_FRESH_SECONDS = 3600
_RETRY_SECONDS = 60
_AT_ONCE = 8


class Names:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._names: LRUCache[str, str] = LRUCache(_MOST)
        self._ask_after: LRUCache[str, float] = LRUCache(_MOST)
        self._limiter = trio.Semaphore(_AT_ONCE)

    def of(self, identifier: str) -> str:
        """Empty if it is not known."""
        return self._names.get(identifier) or ""

    async def learn(self, identifiers: Iterable[str], deadline: float) -> None:
        """Never fails, and returns by the deadline with whatever it has got."""
        now = trio.current_time()
        if stale := [each for each in identifiers if self._ask_after.get(each, now) <= now]:
            with trio.move_on_at(deadline):
                async with trio.open_nursery() as nursery:
                    for identifier in stale:
                        nursery.start_soon(self._learn, identifier)

    async def _learn(self, identifier: str) -> None:
        async with self._limiter:
            lasts = _RETRY_SECONDS
            try:
                self._names[identifier] = await self._ask(identifier)
                lasts = _FRESH_SECONDS
            except Fault:
                pass
            finally:
                self._ask_after[identifier] = trio.current_time() + lasts

    async def _ask(self, identifier: str) -> str:
        if identifier.startswith(("C", "G")):
            found = await self._api.call("conversations.info", Info, channel=identifier)
            return (found.channel.name if found.channel else None) or ""
        user = (await self._api.call("users.info", Info, user=identifier)).user
        if user is None:
            return ""
        profile = user.profile or Profile()
        return profile.display_name or profile.real_name or user.name or ""
