"""Markdown as chat messages use it."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_SCHEMES = ("http://", "https://", "mailto:")


def render_all(texts: Sequence[str]) -> list[str]:
    return [parser().render(text) for text in texts]


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and a host may never need it.

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(_SCHEMES)

    markdown = Parser("gfm-like", {"html": False, "breaks": True})
    assert markdown.linkify is not None
    markdown.linkify.set({"fuzzy_link": False})  # Or `setup.py` would be a site in Paraguay.
    markdown.inline.ruler.at("emphasis", _emphasis)
    markdown.add_render_rule("link_open", _link)
    markdown.add_render_rule("image", _image)
    for cell in ("th_open", "td_open"):
        markdown.add_render_rule(cell, _cell)
    return markdown


def _emphasis(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space beside `*` and punctuation, and Chinese is written with none."""
    from markdown_it.rules_inline.emphasis import tokenize

    start = state.pos
    if not tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if state.src[start] == "*" and any(east_asian_width(c) in ("W", "F") for c in before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def _anchor(url: object) -> str:
    return f'<a href="{escape(str(url))}" target="_blank" rel="noopener noreferrer">'


def _link(_renderer: Any, tokens: Sequence["Token"], index: int, *_: object) -> str:
    return _anchor(tokens[index].attrs["href"])


def _image(_renderer: Any, tokens: Sequence["Token"], index: int, *_: object) -> str:
    """Loading a picture tells its server whatever is in its address, so that takes a click."""
    image = tokens[index]
    return f"{_anchor(image.attrs['src'])}🖼 {escape(image.content or str(image.attrs['src']))}</a>"


def _cell(_renderer: Any, tokens: Sequence["Token"], index: int, *_: object) -> str:
    """The page allows no inline style, so alignment goes by class."""
    cell = tokens[index]
    side = str(cell.attrs.get("style", "")).removeprefix("text-align:")
    return f'<{cell.tag} class="{side}">' if side else f"<{cell.tag}>"
