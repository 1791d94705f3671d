from enum import StrEnum

from msgspec import Struct


class SearchProvider(StrEnum):
    SEARXNG = "searxng"
    BRAVE = "brave"
    TAVILY = "tavily"
    DDGS = "ddgs"


class SearchOption(Struct, frozen=True):
    provider: SearchProvider
    title: str
    base_url: str = ""  # Its usual address, if it has one.
    needs_url: bool = False
    key_from: str | None = None  # Where the Human gets a key, if it needs one.


OPTIONS = {
    each.provider: each
    for each in (
        SearchOption(
            SearchProvider.BRAVE,
            "Brave Search",
            "https://api.search.brave.com",
            key_from="https://api-dashboard.search.brave.com",
        ),
        SearchOption(
            SearchProvider.TAVILY,
            "Tavily",
            "https://api.tavily.com",
            key_from="https://app.tavily.com",
        ),
        SearchOption(SearchProvider.SEARXNG, "SearXNG", needs_url=True),
        SearchOption(SearchProvider.DDGS, "DDGS"),
    )
}


class SearchService(Struct, frozen=True):
    provider: SearchProvider
    base_url: str
    key_id: str | None = None


class SearchSetup(Struct, frozen=True):
    provider: SearchProvider | None  # None until the Human has picked one.
    base_url: str
    key_missing: bool  # As after a restore on another machine.
    options: list[SearchOption]


class WebHit(Struct, frozen=True, omit_defaults=True):
    title: str
    url: str
    snippet: str = ""


class WebHits(Struct, frozen=True):
    query: str  # `harness.access.outbound` tells an echo by it.
    results: list[WebHit]
