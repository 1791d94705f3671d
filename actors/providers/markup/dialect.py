"""How a platform writes each style, and how much it takes at once."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """Written around some text, and again in each part if the text is split."""

    open: str = ""
    close: str = ""
    escape: Callable[[str], str] | None = None  # Replaces the dialect's for the text inside.


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Headings become bold lines, lists indented text, and tables aligned code blocks.

    Text is split first and escaped afterwards, a whole stretch of one style at a time. So an
    `escape` can look for sequences, such as `@everyone`, and what it writes is never cut.
    """

    limit: int
    length: Callable[[str], int] = len  # Of a finished part, with its markup.
    escape: Callable[[str], str]
    bold: Style
    italic: Style
    strike: Style
    quote: Style  # With no `close`, its `open` starts every line. Quotes do not nest.
    code: Callable[[str], Style]  # Given the code, so that it can choose a delimiter.
    code_block: Callable[[str, str], Style]  # Given a language, which is safe or empty, and code.
    link: Callable[[str], Style]  # Given an http, https or mailto address, percent-encoded.
    address: Style | None = None  # For an address that stands in the text, if it is not plain text.
    bullet: str = "•"


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
