"""Wall time as people name it: zones, days and moments."""

from datetime import datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from harness.errors import Refusal
from harness.quoting import clip


def zone(name: str | None) -> ZoneInfo:
    """A named time zone; without a name, the machine's."""
    try:
        return ZoneInfo(name or _local_name())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(
            "invalid-params",
            f"{clip(name or '', 60)!r} is not a time zone. Use a name such as Europe/Berlin.",
        ) from None


def moment(timestamp: float, where: ZoneInfo) -> str:
    return datetime.fromtimestamp(timestamp, where).isoformat(timespec="seconds")


def day(timestamp: float, where: ZoneInfo) -> str:
    return datetime.fromtimestamp(timestamp, where).date().isoformat()


def midnight(timestamp: float, where: ZoneInfo, *, days_on: int = 0) -> float:
    """The start of the day of `timestamp`, or of a later day."""
    date = datetime.fromtimestamp(timestamp, where).date() + timedelta(days_on)
    return datetime.combine(date, time(), where).timestamp()


def parse(text: str, where: ZoneInfo, *, end_of_day: bool = False) -> float:
    """An ISO 8601 date or time, read in `where` unless it has an offset."""
    try:
        parsed = datetime.fromisoformat(text.strip())
        if not 1970 <= parsed.year < 9000:
            raise ValueError
    except ValueError:
        raise Refusal(
            "invalid-params",
            f"{clip(text, 60)!r} is not a time. Write it like 2027-03-14T09:30 or 2027-03-14.",
        ) from None
    if end_of_day and len(text.strip()) <= len("2027-03-14"):
        parsed = datetime.combine(parsed, time.max)
    return parsed.replace(tzinfo=parsed.tzinfo or where).timestamp()


@cache
def _local_name() -> str:
    import tzlocal  # Slow to import, and needed once at most.

    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
