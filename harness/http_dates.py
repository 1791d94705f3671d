"""The dates in HTTP's headers."""

from email.utils import mktime_tz, parsedate_tz


def parse(header: str) -> float | None:
    """In Unix seconds. None if it is no date."""
    try:
        return mktime_tz(date) if (date := parsedate_tz(header)) else None
    except (ValueError, OverflowError):
        return None
