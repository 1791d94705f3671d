"""Lengths of time as people type them: 90s, 10m, 2h, 1d, 1h30m."""

import re

import typer

from harness.schedules.records import LONGEST_SECONDS

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)([dhms])")


def parse(text: str) -> float:
    """In seconds. A bare number is refused, since its unit would be a guess."""
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(text))
    if _PART.sub("", text) or not 1 <= seconds <= LONGEST_SECONDS:
        raise typer.BadParameter("Give a second to ten years, like 90s, 10m, 2h, 1d or 1h30m.")
    return seconds


def describe(seconds: float) -> str:
    parts, left = [], round(seconds)
    for unit, size in _SECONDS.items():
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts) or f"{seconds:g}s"
