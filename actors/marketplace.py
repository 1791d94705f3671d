"""Asking the Marketplace's index. Nothing here runs unless the Human has asked for a page."""

import math
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import httpx2
import msgspec
import trio

from actors.git_relay import open_relay
from actors.memory.memories import credential_places
from actors.net import fetch, network
from actors.net.addresses import Rules
from actors.processes.workers import Workers
from actors.store.database import Database
from harness import cursors
from harness.errors import Refusal, require
from harness.home import Home
from harness.marketplace import indexes, rate_limits
from harness.marketplace.indexes import PAGE, Query
from harness.marketplace.records import Listings, Outdated
from harness.memory import remotes
from harness.settings import hosts
from harness.settings import values as settings

MAX_SECONDS = 20
FRESH_SECONDS = 300
MAX_KEPT_BYTES = 10_000_000

# So that Git and the check of its address cannot read different hosts in it.
_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+/", re.ASCII)
_PASSING = ("index-unreachable", "rate-limited")


class _Page(NamedTuple):
    body: bytes
    etag: str | None
    next_url: str | None
    fetched_at: float


@dataclass
class _Limit:
    index: str
    until: float = 0
    refusals: int = 0


class _Complaint(msgspec.Struct):
    message: str = ""
    errors: list["_Complaint"] = []


class Marketplace:
    def __init__(
        self, home: Home, database: Database, workers: Workers, now: Callable[[], float]
    ) -> None:
        self._home = home
        self._database = database
        self._workers = workers
        self._now = now
        self._asking = trio.Lock()  # GitHub wants one request at a time.
        self._pages: dict[str, _Page] = {}  # By URL, the oldest first.
        self._limit = _Limit("")

    async def search(self, query: Query, cursor: str | None) -> Listings:
        """If the index cannot be asked now, its last answer to the same question serves."""
        index = self._index()
        asked = cursors.digest([index, query])
        url, start = indexes.first_url(index, query), 0
        if cursor:
            url, start = cursors.decode(cursor, asked, tuple[str, cursors.RowId])
        async with self._asking:
            page, outdated = await self._page(index, url)
            try:
                found = await self._workers.run(indexes.read, index, page.body, query, start)
            except Refusal:
                self._pages.pop(url, None)
                raise
        if indexes.is_github(index):
            following = (page.next_url, 0) if page.next_url else None
        else:
            following = (url, start + PAGE) if start + PAGE < found.total else None
        return Listings(
            listings=found.listings,
            total=found.total,
            incomplete=found.incomplete,
            index=hosts.of_url(index).host,
            cursor=cursors.encode(asked, following) if following else None,
            outdated=outdated,
        )

    @asynccontextmanager
    async def vetted(self, url: str) -> AsyncIterator[dict[str, str]]:
        """The environment for Git to fetch a stranger's choice of address in."""
        rules = await self._rules(self._index())
        require(_PLAIN_URL.match(url), "Give the repository's https:// URL, with no user name.")
        async with open_relay(url, rules) as relay:
            yield credential_places() | {remotes.RELAY: relay}

    def environment(
        self, url: str, commit: str | None
    ) -> AbstractAsyncContextManager[dict[str, str]]:
        """A commit that was shown is fetched as it was then. Any other source is the Human's."""
        is_shown = commit and url.startswith(("http://", "https://"))
        return self.vetted(url) if is_shown else nullcontext(credential_places())

    def _index(self) -> str:
        return self._database.peek(settings.current).marketplace_index or indexes.GITHUB

    async def _rules(self, index: str) -> Rules:
        """The Human named the index, so that may be on a private address."""
        opened = hosts.parse(self._database.peek(settings.current).fetch_private_hosts)
        rules = await network.rules(self._home, opened)
        return (
            rules
            if index == indexes.GITHUB
            else replace(rules, opened=opened | {hosts.of_url(index)})
        )

    async def _page(self, index: str, url: str) -> tuple[_Page, Outdated | None]:
        kept = self._pages.get(url)
        if kept and 0 <= self._now() - kept.fetched_at < FRESH_SECONDS:
            return kept, None
        if self._limit.index != index:
            self._limit = _Limit(index)
        try:
            page = await self._ask(index, url, kept)
        except Refusal as refusal:
            if not kept or refusal.code not in _PASSING:
                raise
            retry_at = self._limit.until if refusal.code == "rate-limited" else None
            return kept, Outdated(refusal.code, refusal.message, kept.fetched_at, retry_at)
        self._pages.pop(url, None)
        self._pages[url] = page
        while sum(len(key) + len(each.body) for key, each in self._pages.items()) > MAX_KEPT_BYTES:
            del self._pages[next(iter(self._pages))]
        return page, None

    async def _ask(self, index: str, url: str, kept: _Page | None) -> _Page:
        name = hosts.of_url(index).host
        if 0 < self._limit.until - self._now() <= rate_limits.MAX_SECONDS:  # Clocks are put back.
            raise self._limited(name)
        headers = indexes.headers(index)
        if kept and kept.etag and kept.etag.isascii():
            headers["If-None-Match"] = kept.etag
        rules, why = await self._rules(index), f"It was silent for {MAX_SECONDS} seconds."
        with trio.move_on_after(MAX_SECONDS):
            try:
                return self._judge(name, *await fetch.get(url, rules, headers, _whole), kept)
            except Refusal as refusal:
                if refusal.code != "fetch-failed":
                    raise
                why = refusal.message
        raise Refusal(
            "index-unreachable", f"{name} cannot be reached. Check that the host is online. {why}"
        )

    def _judge(
        self, name: str, url: httpx2.URL, response: httpx2.Response, body: bytes, kept: _Page | None
    ) -> _Page:
        status, headers, now, limit = (
            response.status_code,
            response.headers,
            self._now(),
            self._limit,
        )
        said = _complaint(body) if response.is_error else ""
        refused = rate_limits.is_refusal(status, headers, said)
        limit.refusals = limit.refusals + 1 if refused else 0
        limit.until = now + rate_limits.seconds_to_wait(headers, now, limit.refusals)
        if refused:
            raise self._limited(name)
        if status == httpx2.codes.NOT_MODIFIED and kept:
            return kept._replace(fetched_at=now)
        if status == httpx2.codes.UNPROCESSABLE_CONTENT:
            raise Refusal("invalid-params", f"{name} does not take that search. {said}".strip())
        if response.is_server_error:
            raise Refusal("index-unreachable", f"{name} answered {status}. Try again later.")
        if not response.is_success:
            raise Refusal("index-failed", f"{name} answered {status}. {said}".strip())
        following = response.links.get("next", {}).get("url")
        return _Page(body, headers.get("ETag"), _joined(url, following), now)

    def _limited(self, name: str) -> Refusal:
        seconds = math.ceil(self._limit.until - self._now())
        return Refusal(
            "rate-limited",
            f"{name} takes no more searches from this address for now. Try again in {seconds} s.",
            retry_at=self._limit.until,
        )


async def _whole(
    url: httpx2.URL, response: httpx2.Response
) -> tuple[httpx2.URL, httpx2.Response, bytes]:
    return url, response, await fetch.body_of(response, indexes.MAX_BYTES)


def _joined(url: httpx2.URL, reference: str | None) -> str | None:
    with suppress(httpx2.InvalidURL, ValueError):
        return str(url.join(reference)) if reference else None
    return None


def _complaint(body: bytes) -> str:
    with suppress(ValueError, RecursionError):
        said = msgspec.json.decode(body, type=_Complaint)
        return indexes.one_line(
            " ".join(each.message for each in said.errors).strip() or said.message, 300
        )
    return ""
