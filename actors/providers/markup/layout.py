"""Markdown as the text that a reader will see, with the styles of each stretch of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from markdown_it.token import Token

from actors.providers.markup.dialect import Dialect, Style
from actors.providers.markup.parsing import PARSER
from actors.providers.markup.tables import aligned

_LANGUAGE = re.compile(r"[A-Za-z0-9_+#.-]{0,24}")
_RULE = "———"


@dataclass(frozen=True)
class Run:
    text: str
    styles: tuple[Style, ...] = ()  # The outermost first.
    verbatim: bool = False  # In a code block, where white space matters.


@dataclass
class Layout:
    runs: list[Run] = field(default_factory=list)
    block_ends: list[int] = field(default_factory=list)  # Offsets into the runs' joined text.


def lay_out(markdown: str, dialect: Dialect) -> Layout:
    writer = _Writer(dialect)
    for token in PARSER.parse(markdown):
        writer.take(token)
    merged = groupby(writer.runs, lambda run: (run.styles, run.verbatim))
    runs = [Run("".join(run.text for run in same), *look) for look, same in merged]
    return Layout(runs, writer.block_ends)


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self.runs: list[Run] = []
        self.block_ends: list[int] = []
        self._dialect = dialect
        self._size = 0
        self._last_line = 0  # Of the source, where the last block ended.
        self._quotes = 0
        self._was_quoted = False
        self._items = 0
        self._markers = ""  # Of the list items that have no text yet.
        self._item_line = 0
        self._heading = False

    def take(self, token: Token) -> None:
        match token.type:
            case "blockquote_open" | "blockquote_close":
                self._quotes += token.nesting
            case "heading_open" | "heading_close":
                self._heading = token.nesting > 0
            case "list_item_open":
                marker = token.info + token.markup if token.info else self._dialect.bullet
                self._markers = f"{self._markers or '   ' * self._items}{marker} "
                self._item_line = token.map[0] if token.map else self._last_line
                self._items += 1
            case "list_item_close":
                self._end_markers()
                self._items -= 1
            case "inline":
                self._prose(token.map, token.children or [])
            case "hr":
                self._prose(token.map, [Token("text", "", 0, content=_RULE)])
            case "fence" | "code_block":
                info, code = token.info.strip(), token.content.rstrip("\n")
                named = _LANGUAGE.fullmatch(info) and code.strip()
                self._code(token, *((info, code) if named else ("", f"{info}\n{code}".strip("\n"))))
            case "table":
                rows = [[self._plain(cell) for cell in row] for row in token.meta["rows"]]
                self._code(token, "", aligned(rows, token.meta["rulers"]))

    def _end_markers(self) -> None:
        if self._markers:
            self._prose([self._item_line, self._item_line + 1], [])

    def _prose(self, lines: list[int] | None, tokens: list[Token]) -> None:
        quote = (self._dialect.quote,) if self._quotes else ()
        spanning = quote if self._dialect.quote.close else ()
        indent = "   " * self._items
        self._begin(lines, spanning if self._was_quoted else ())
        self._add(self._markers or indent, quote)
        self._markers, self._was_quoted = "", bool(quote)
        outer = (*quote, self._dialect.bold) if self._heading else quote
        for text, styles in self._inline(tokens, outer):
            for number, line in enumerate(text.split("\n")):
                if number:  # Few platforms let an inline style go on past the end of a line.
                    self._add("\n", spanning)
                    self._add(indent, quote)
                self._add(line, styles)

    def _code(self, token: Token, language: str, code: str) -> None:
        """It stands outside any list or quote, since few platforms can nest it."""
        self._end_markers()
        if code.strip():
            self._begin(token.map, ())
            self._add(code, (self._dialect.code_block(language, code),), verbatim=True)
            self._was_quoted = False

    def _begin(self, lines: list[int] | None, styles: tuple[Style, ...]) -> None:
        first, last = lines or (self._last_line, self._last_line)
        if self._size:
            self.block_ends.append(self._size)
            self._add("\n\n" if first > self._last_line else "\n", styles)
        self._last_line = last

    def _add(self, text: str, styles: tuple[Style, ...], *, verbatim: bool = False) -> None:
        if text:
            self.runs.append(Run(text, tuple(s for s in styles if s != Style()), verbatim))
            self._size += len(text)

    def _plain(self, markdown: str) -> str:
        tokens = PARSER.parseInline(markdown)[0].children or []
        return "".join(text for text, _ in self._inline(tokens, (), links=False))

    def _inline(
        self, tokens: Iterable[Token], outer: tuple[Style, ...], *, links: bool = True
    ) -> Iterator[tuple[str, tuple[Style, ...]]]:
        dialect = self._dialect
        emphasis = {"strong": dialect.bold, "em": dialect.italic, "s": dialect.strike}
        stack = [outer]
        rest = iter(tokens)
        for token in rest:
            styles = stack[-1]
            if token.type == "image":
                yield from self._link(token, token.children or [], styles, links)
            elif token.type == "link_open":
                yield from self._link(token, list(_label(rest)), styles, links)
            elif token.nesting > 0:
                style = emphasis[token.tag]
                stack.append(styles if style in styles else (*styles, style))
            elif token.nesting < 0:
                stack.pop()
            elif token.type == "code_inline":
                yield token.content, (*styles, dialect.code(token.content))
            else:
                yield "\n" if token.tag == "br" else token.content, styles

    def _link(
        self, token: Token, label: list[Token], styles: tuple[Style, ...], links: bool
    ) -> Iterator[tuple[str, tuple[Style, ...]]]:
        dialect = self._dialect
        url = str(token.attrGet("href") or token.attrGet("src") or "")
        address = (*styles, dialect.address) if links and dialect.address else styles
        style = dialect.link(url)
        if token.info == "auto" or not any(each.content.strip() for each in label):
            yield "".join(each.content for each in label).strip() or url, address
        elif url and links and dialect.length(f"{style.open}x{style.close}") <= dialect.limit // 2:
            yield from self._inline(label, (*styles, style), links=False)
        else:
            yield from self._inline(label, styles, links=False)
            if url:
                yield from ((" (", styles), (url, address), (")", styles))
        if title := token.attrGet("title"):
            yield f" ({title})", styles


def _label(tokens: Iterator[Token]) -> Iterator[Token]:
    """Takes the tokens up to the end of the link that has just been opened."""
    depth = 0
    for token in tokens:
        depth += token.nesting
        if depth < 0:
            return
        yield token
