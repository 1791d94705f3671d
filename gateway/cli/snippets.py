"""The part of a message that a search found."""

import re

from gateway.cli.output import excerpt

_CHARACTERS = 100
_LEAD = 30


def snippet(text: str, query: str) -> str:
    """From just before the first searched word, if that is there as it was typed."""
    line = " ".join(text.split())
    found = re.search("|".join(re.findall(r"\w+", query)), line, re.IGNORECASE)
    if found is None or found.end() < _CHARACTERS:
        return excerpt(line, _CHARACTERS)
    return excerpt(f"…{line[max(found.start() - _LEAD, 0) :]}", _CHARACTERS)
