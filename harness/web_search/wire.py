"""Each service's request, and what its answer means. No I/O happens here."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from harness.errors import Refusal, require_text
from harness.models.checks import is_address
from harness.quoting import clip, quoted
from harness.web_search.records import OPTIONS, SearchProvider, SearchService, WebHit, WebHits

MAX_HITS = 8
MAX_QUERY_CHARACTERS = 400  # These two are Brave's limits.
MAX_QUERY_WORDS = 50

_HIGHLIGHT = re.compile(r"</?strong>")
_REPLACE = "The Human can change that with `botharness web-search set`."


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    params: dict[str, str] | None = None
    json: dict[str, object] | None = None


class _Result(Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    description: str | None = None  # Brave's name for the same, in HTML.


class _Results(Struct):
    results: list[_Result]
    unresponsive_engines: list[list[str]] = []  # SearXNG's, each with its reason.


class _BraveAnswer(Struct):
    type: str
    web: _Results | None = None  # Left out if nothing was found.


def checked_query(query: str) -> str:
    require_text(MAX_QUERY_CHARACTERS, query, "The query")
    if len(words := query.split()) > MAX_QUERY_WORDS:
        raise Refusal("too-large", f"Shorten the query to {MAX_QUERY_WORDS} words.")
    return " ".join(words)


def request(service: SearchService, key: str | None, query: str) -> Request:
    headers, base = {"Accept": "application/json", "Accept-Encoding": "gzip"}, service.base_url
    if service.provider is SearchProvider.BRAVE:
        params = {"q": query, "count": str(MAX_HITS), "result_filter": "web"}
        headers["X-Subscription-Token"] = key or ""
        return Request("GET", f"{base}/res/v1/web/search", headers, params)
    if service.provider is SearchProvider.TAVILY:
        headers["Authorization"] = f"Bearer {key}"
        body: dict[str, object] = {"query": query, "max_results": MAX_HITS}
        return Request("POST", f"{base}/search", headers, json=body)
    return Request("GET", f"{base}/search", headers, {"q": query, "format": "json"})


def hits(provider: SearchProvider, status: int, body: bytes) -> list[WebHit]:
    """No refusal quotes the server, which could repeat the key or speak to the model."""
    title = OPTIONS[provider].title
    if status != 200:
        raise _failure(provider, status, body)
    try:
        if provider is SearchProvider.BRAVE:
            web = msgspec.json.decode(body, type=_BraveAnswer).web or _Results([])
            return [
                WebHit(_plain(r.title), r.url or "", _plain(r.description)) for r in web.results
            ]
        answer = msgspec.json.decode(body, type=_Results)
    except (ValueError, RecursionError):
        message = f"The server's answer is not that of {title}, so its address may be wrong."
        raise Refusal("search-failed", f"{message} {_REPLACE}") from None
    if answer.unresponsive_engines and not answer.results:
        message = f"{title} found nothing, and some of its engines did not answer. Try again later."
        raise Refusal("search-failed", message)
    return [WebHit(each.title or "", each.url or "", each.content or "") for each in answer.results]


def fitted(query: str, found: Iterable[WebHit], room: int) -> WebHits:
    """The best web pages, each once, within `room` bytes. Snippets shrink before a page goes."""
    pages: dict[str, WebHit] = {}
    for hit in found:
        if len(pages) < MAX_HITS and len(hit.url) <= 2000 and is_address(hit.url):
            pages.setdefault(hit.url, hit)
    for length in (600, 300, 150):
        kept = [
            WebHit(_line(h.title, 150), h.url, _line(h.snippet, length)) for h in pages.values()
        ]
        if len(quoted(WebHits(query, kept)).encode()) <= room:
            break
    while len(kept) > 1 and len(quoted(WebHits(query, kept)).encode()) > room:
        kept.pop()
    return WebHits(query, kept)


def _failure(provider: SearchProvider, status: int, body: bytes) -> Refusal:
    title, keyed = OPTIONS[provider].title, OPTIONS[provider].key_from
    if provider is SearchProvider.SEARXNG and status == 403:
        why = "refuses to answer in JSON. Add json to search.formats in its settings.yml."
    elif keyed and (status in (401, 403) or _code(body) == "SUBSCRIPTION_TOKEN_INVALID"):
        why = f"does not accept the key. {_REPLACE}"
    elif status in (402, 432, 433):
        why = "has no searches left in the Human's plan."
    elif status == 429:
        why = "has had too many searches. Try again later."
    elif 300 <= status < 400 or status in (404, 405):
        why = f"is not at that address (HTTP {status}). {_REPLACE}"
    else:
        why = f"answered with HTTP {status}. Try again, or in other words."
    return Refusal("search-failed", f"{title} {why}")


def _code(body: bytes) -> Any:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return msgspec.json.decode(body)["error"]["code"]
    return None


def _plain(marked_up: str | None) -> str:
    return html.unescape(_HIGHLIGHT.sub("", marked_up or ""))


def _line(text: str, limit: int) -> str:
    return clip(" ".join(text[: 4 * limit].split()), limit)
