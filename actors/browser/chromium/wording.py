"""A page's address as a result shows it."""

import re

from harness.quoting import clip

_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_PASSWORD = re.compile(
    r"([?&#][^=&#?]{0,60}?(?:pass(?:w[a-z]*|phrase|code)?|pwd?)(?:%5D|\W|\d)?=)[^&#]+",
    re.IGNORECASE,
)


def address(url: str, limit: int = 500) -> str:
    """Without a password, which a form sent by GET puts there. A title can be an address too."""
    return clip(_PASSWORD.sub(r"\1(hidden)", _LOGIN.sub("", url[:10_000], count=1)), limit)
