"""How long an index wants to be left alone, by the rules that GitHub documents. No I/O."""

from collections.abc import Mapping

from harness import http_dates

FIRST_SECONDS = 60
MAX_SECONDS = 3600


def is_refusal(status: int, headers: Mapping[str, str], message: str) -> bool:
    """A 403 has other causes too."""
    told = _is_spent(headers) or "retry-after" in headers or "rate limit" in message.lower()
    return status == 429 or (status == 403 and told)


def seconds_to_wait(headers: Mapping[str, str], now: float, refusals: int) -> float:
    """`refusals` counts those in a row, this answer included. It is 0 if this one was served."""
    now = (
        http_dates.parse(headers.get("date", "")) or now
    )  # The server's own times go by its clock.
    waits = []
    if refusals and (after := headers.get("retry-after", "")):
        if (seconds := _number(after)) is not None:
            waits.append(seconds)
        elif until := http_dates.parse(after):
            waits.append(until - now)
    if _is_spent(headers) and (reset := _number(headers.get("x-ratelimit-reset", ""))):
        waits.append(reset - now + 1)
    if waits:
        return min(max(*waits, 1), MAX_SECONDS)
    return min(FIRST_SECONDS << min(refusals - 1, 6), MAX_SECONDS) if refusals else 0


def _is_spent(headers: Mapping[str, str]) -> bool:
    return headers.get("x-ratelimit-remaining") == "0"


def _number(text: str) -> float | None:
    return float(text) if text.isdecimal() else None
