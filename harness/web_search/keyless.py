"""Searching through the `ddgs` library, which reads search engines' pages. For a worker only."""

from harness.errors import Refusal
from harness.web_search.records import WebHit
from harness.web_search.wire import MAX_HITS


def search(query: str, proxy: str | None) -> list[WebHit]:
    try:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException
    except ImportError:
        raise Refusal(
            "search-failed",
            "DDGS is not installed. The Human can add it to the host's environment, with "
            "`pip install ddgs` or `pipx inject botharness ddgs`.",
        ) from None
    try:
        found = DDGS(proxy=proxy).text(query, max_results=MAX_HITS)
    except DDGSException:  # It raises the same for no results as for a failure.
        raise Refusal(
            "search-failed", "No search engine gave a result. Try other words, or again later."
        ) from None
    return [WebHit(each["title"], each["href"], each["body"]) for each in found]
