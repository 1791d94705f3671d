"""Lengths of time as people type them: 90s, 10m, 2h, 1d, 1h30m."""

import typer

from harness import times
from harness.schedules.records import LONGEST_SECONDS

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def parse(text: str) -> float:
    seconds = times.length(text)
    if seconds is None or not 1 <= seconds <= LONGEST_SECONDS:
        raise typer.BadParameter("Give a second to ten years, like 90s, 1h30m, 2w or '20 minutes'.")
    return seconds


def describe(seconds: float) -> str:
    parts, left = [], round(seconds)
    for unit, size in _SECONDS.items():
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or f"{seconds:g}s"
