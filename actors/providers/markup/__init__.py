"""Markdown in a platform's own markup, in parts that each fit one message."""

from actors.providers.markup.dialect import Dialect, Style, utf16_length
from actors.providers.markup.layout import lay_out
from actors.providers.markup.splitting import split

__all__ = ["Dialect", "Style", "render", "utf16_length"]


def render(markdown: str, dialect: Dialect) -> list[str]:
    """Every style is closed in the part that opens it. Only white space is ever left out."""
    return split(lay_out(markdown, dialect), dialect)
