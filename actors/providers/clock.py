"""How far a platform's clock is from the host's, by the `Date` of its answers."""

from collections.abc import Callable

import httpx2

from harness import http_dates

_SENT_AT = "botharness.sent_at"


class PlatformClock:
    """Messages bear the platform's time, and pauses and Grants the host's."""

    def __init__(self, now: Callable[[], float], base_url: str, http: httpx2.AsyncClient) -> None:
        self.ahead = 0.0  # Seconds. In doubt it is too little, which lets a message in.
        self._now = now
        self._host = httpx2.URL(base_url).host
        http.event_hooks["request"].append(self._stamp)
        http.event_hooks["response"].append(self._compare)

    async def _stamp(self, request: httpx2.Request) -> None:
        request.extensions[_SENT_AT] = self._now()

    async def _compare(self, response: httpx2.Response) -> None:
        """A date counts whole seconds, and was written at some time during the exchange."""
        request = response.request
        if request.url.host != self._host or "age" in response.headers:  # A cache's is old.
            return
        if (date := http_dates.parse(response.headers.get("date", ""))) is None:
            return
        least, most = date - self._now(), date + 1 - request.extensions[_SENT_AT]
        if not least <= self.ahead <= most:
            self.ahead = 0 if least <= 0 <= most else least
