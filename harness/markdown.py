"""Markdown as chat messages use it."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from harness.prose import as_markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_SCHEMES = ("http://", "https://", "mailto:")
_DUNDER = re.compile(r"__[a-z][a-z0-9_]*__(?!\w)")
# Between two operands, as in 2*3 and x**2; a glob's, as in src/**/*.py; or that of COUNT(*).
_OPERATOR = re.compile(
    r"(?<=[A-Za-z0-9)\]])\*\*?(?=[0-9])|(?<=[/\\])\*(?=\.\w)|\*\*(?=/\*)|(?<=/)\*\*(?=/)"
    r"|(?<=\()\*(?=\))"
)
_CANNOT_OPEN = re.compile(r"(?<=[A-Za-z0-9)\]])\*(?=[A-Za-z(])")
# The start of a Windows path whose backslashes were not doubled for Markdown.
_PATH = re.compile(r"(?:(?<!\w)[A-Za-z]:|%\w+%|(?<!\S)\\\\[\w.$-]+|(?<!\S)(?:\.\.?|~))\\(?!\\)")
_FOLDER = re.compile(r"[\w.()-]+(?: [\w.()-]+){0,3}")  # Its name may have spaces.
_LONGEST_PATH = 260


def render_all(texts: Sequence[str], prose: bool = False) -> list[str]:
    if prose:
        return [parser(prose=True).render(as_markdown(text)) for text in texts]
    return [parser().render(text) for text in texts]


@cache
def parser(*, prose: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and a host may never need it.

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(_SCHEMES)

    markdown = Parser("gfm-like", {"html": False, "breaks": True})
    if prose:
        markdown.disable("code")  # An indented paragraph is a paragraph.
    assert markdown.linkify is not None
    markdown.linkify.set({"fuzzy_link": False})  # Or `setup.py` would be a site in Paraguay.
    read_as_typed(markdown)
    markdown.add_render_rule("link_open", _link)
    markdown.add_render_rule("image", _image)
    for cell in ("th_open", "td_open"):
        markdown.add_render_rule(cell, _cell)
    return markdown


def read_as_typed(markdown: "MarkdownIt") -> None:
    """Tell marks from plain characters as the writer of a chat message would."""
    markdown.inline.ruler.at("emphasis", _emphasis)
    markdown.inline.ruler.before("escape", "verbatim", _verbatim)


def _verbatim(state: "StateInline", silent: bool) -> bool:
    """People write names, sums and paths without backticks, and mean every character."""
    text, at = state.src, state.pos
    if text[at] == "\\":
        end = at + _plain_backslashes(text, at)
    elif found := _DUNDER.match(text, at, state.posMax) or _OPERATOR.match(text, at):
        end = found.end()
    else:
        return False
    if not silent:
        state.pending += text[at:end]
    state.pos = end
    return end > at


def _plain_backslashes(text: str, at: int) -> int:
    """How many of those from `at` on are no escape. Only a list's number needs its dot escaped."""
    if _PATH.match(text, at):
        return 2
    before = text[max(0, at - _LONGEST_PATH) : at].rpartition("\n")[2]
    if text.startswith("\\.", at):
        return not before.strip().isdigit()
    if not _FOLDER.fullmatch(before.rpartition("\\")[2]):
        before = before.rpartition(" ")[2]
    return bool(_PATH.search(before + text[at : at + 2]))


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
    if _CANNOT_OPEN.match(state.src, start):
        state.delimiters[-1].open = False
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
