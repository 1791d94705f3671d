"""The two kinds of index: GitHub's search for repositories, and one JSON file. No I/O."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import msgspec
from msgspec import Raw, Struct

from harness import decoding
from harness.errors import Refusal
from harness.loose import Settings
from harness.marketplace.records import Listing, ListingOrder, Ware
from harness.quoting import clip
from harness.settings import hosts

GITHUB = "https://api.github.com/search/repositories"
PAGE = 50
MAX_BYTES = 2_000_000

_MAX_URL_CHARACTERS = 2000


class Query(NamedTuple):
    kind: Ware
    text: str
    order: ListingOrder


class Answer(NamedTuple):
    listings: list[Listing]
    total: int
    incomplete: bool = False


class _Repository(Struct):
    full_name: str
    clone_url: str
    description: str | None = None
    stargazers_count: int | None = None
    pushed_at: str | None = None
    topics: list[str] | None = None


class _Found(Struct):
    total_count: int
    items: list[Raw]
    incomplete_results: bool = False


class _Entry(Struct):
    name: str
    url: str
    description: str | None = None
    stars: object = None  # Neither is worth losing the entry for.
    updated: object = None


class _File(Struct):
    bots: list[Raw] | None = None
    skills: list[Raw] | None = None


def is_github(index: str) -> bool:
    """Also a GitHub Enterprise server, or a mirror."""
    return urlsplit(index).path.endswith("/search/repositories")


def first_url(index: str, query: Query) -> str:
    if not is_github(index):
        return index
    words = f"{query.text} in:name,description,readme " if query.text else ""
    params = {"q": f"{words}topic:{query.kind.topic}", "per_page": PAGE}
    if query.order is not ListingOrder.BEST or not query.text:
        params["sort"] = "updated" if query.order is ListingOrder.UPDATED else "stars"
    return urlsplit(index)._replace(query=urlencode(params)).geturl()


def headers(index: str) -> dict[str, str]:
    github = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    return {"User-Agent": "BotHarness", "Accept": "application/json"} | (
        github if is_github(index) else {}
    )


def read(index: str, body: bytes, query: Query, start: int) -> Answer:
    """One page. `start` counts within a file. An entry that is unusable is passed over."""
    try:
        return _searched(body, query) if is_github(index) else _filtered(body, query, start)
    except (ValueError, RecursionError) as error:
        raise Refusal(
            "index-failed", f"The answer is not a Marketplace index: {clip(str(error), 200)}."
        ) from None


def _searched(body: bytes, query: Query) -> Answer:
    found, listings = msgspec.json.decode(body, type=_Found), []
    for raw in found.items[:PAGE]:
        with suppress(msgspec.ValidationError, Refusal):
            it = msgspec.json.decode(raw, type=_Repository)
            if it.topics is None or query.kind.topic in it.topics:  # An `OR` can reach past it.
                facts = it.description, it.stargazers_count, it.pushed_at
                listings.append(_listing(_Entry(it.full_name, it.clone_url, *facts)))
    return Answer(listings, found.total_count, found.incomplete_results)


def _filtered(body: bytes, query: Query, start: int) -> Answer:
    file = decoding.from_json(body, _File)
    if file.bots is None and file.skills is None:
        raise ValueError("it has neither `bots` nor `skills`")
    words = query.text.casefold().split()
    listings = [
        each
        for each in _usable((file.bots if query.kind is Ware.BOT else file.skills) or ())
        if all(word in f"{each.name} {each.description}".casefold() for word in words)
    ]
    if query.order is ListingOrder.STARS:
        listings.sort(key=lambda each: -(each.stars or 0))
    elif query.order is ListingOrder.UPDATED:
        listings.sort(key=lambda each: -(each.updated_at or 0))
    return Answer(listings[start : start + PAGE], len(listings))


def _usable(entries: Iterable[Raw]) -> Iterable[Listing]:
    by_url: dict[str, Listing] = {}
    for raw in entries:
        with suppress(msgspec.ValidationError, Refusal):
            listing = _listing(msgspec.json.decode(raw, type=_Entry))
            by_url.setdefault(listing.url, listing)
    return by_url.values()


def _listing(entry: _Entry) -> Listing:
    """Only a web address: an index must not lead Git to the host's files, or to its SSH agent."""
    hosts.of_url(entry.url)
    if len(entry.url) > _MAX_URL_CHARACTERS:
        raise Refusal("too-large", "The URL is too long.")
    given = Settings(entry.stars)
    stars = int(min(given.number, 10**9)) if given.text[:1].isdecimal() else None
    name, description = one_line(entry.name, 140), one_line(entry.description or "", 350)
    return Listing(
        name or entry.url, entry.url, description, stars, _moment(Settings(entry.updated).text)
    )


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: 2 * limit].split())
    return clip(line if line.isprintable() else "".join(filter(str.isprintable, line)), limit)


def _moment(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return as_date(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None


def as_date(seconds: float) -> float | None:
    """None for a time that a client could not show."""
    return seconds if 0 < seconds < 10**11 else None
