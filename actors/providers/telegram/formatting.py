"""Markdown as Telegram's HTML."""

import html
import re
from functools import partial

from actors.providers import markup
from actors.providers.markup import Dialect, Style, utf16_length

_LIMIT = 4096
_MOST_ENTITIES = 100
_MOST_BYTES = 32768
_TAG = re.compile("<[^>]*>")

_escape = partial(html.escape, quote=False)


def render(markdown: str) -> list[str]:
    """A message that needs no styles is left exactly as it was written."""
    parts = markup.render(markdown, DIALECT)
    if len(parts) == 1 and "<" not in parts[0] and _length(_escape(markdown)) <= _LIMIT:
        return [_escape(markdown)]
    return parts


def text_params(part: str) -> dict[str, str]:
    return {"text": part, "parse_mode": "HTML"} if "<" in part else {"text": html.unescape(part)}


def _length(part: str) -> int:
    """A message has three limits. This is how near it is to the nearest, on the scale of one."""
    return max(
        utf16_length(html.unescape(_TAG.sub("", part))),
        part.count("</") * _LIMIT // _MOST_ENTITIES,
        -(-len(part.encode(errors="replace")) * _LIMIT // _MOST_BYTES),
    )


def _tag(name: str) -> Style:
    return Style(f"<{name}>", f"</{name}>")


def _code_block(language: str, code: str) -> Style:
    if not language:
        return _tag("pre")
    return Style(f'<pre><code class="language-{language}">', "</code></pre>")


DIALECT = Dialect(
    limit=_LIMIT,
    length=_length,
    escape=_escape,
    bold=_tag("b"),
    italic=_tag("i"),
    strike=_tag("s"),
    quote=_tag("blockquote"),
    code=lambda code: _tag("code"),
    code_block=_code_block,
    link=lambda url: Style(f'<a href="{html.escape(url)}">', "</a>"),
)
