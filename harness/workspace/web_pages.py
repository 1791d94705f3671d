"""A fetched document as text for a model. Converting holds the GIL: this is for a worker."""

import re
from pathlib import Path

from msgspec import Struct

from harness import disk
from harness.errors import Refusal
from harness.files import write_private
from harness.ids import mint
from harness.quoting import clip
from harness.workspace import pages
from harness.workspace.pages import TextPosition

SAVED = "page"  # How the name of a file begins that holds the rest of one.

_HTML = ("text/html", "application/xhtml+xml")
# Every `meta` tag, which comes along when the title is asked for.
_FRONT_MATTER = re.compile(r"\A---\n(?=\S).*?\n---\n", re.DOTALL)
_TEXT_ENDINGS = ("json", "xml", "yaml", "toml", "javascript", "x-sh")


class FetchedPage(Struct, frozen=True):
    url: str  # After any redirects.
    mime: str
    charset: str
    body: bytes


class WebPage(Struct, omit_defaults=True):
    url: str
    text: str
    whole_page_in: str | None = None
    next: TextPosition | None = None
    cut_off: bool = False  # There is more, and no room to keep it.


def is_text(mime: str) -> bool:
    return mime.startswith("text/") or mime.endswith(_TEXT_ENDINGS)


def is_saved(path: str, output: Path) -> bool:
    """Only the Host writes in that folder, so the addresses in such a file are the page's own."""
    return bool(re.fullmatch(rf"{re.escape(str(output))}/{SAVED}_\w+\.\w+", path))


def present(document: FetchedPage, room: int, output: Path | None) -> WebPage:
    """What does not fit in `room` can be read from a file in `output`."""
    try:
        text = document.body.decode(document.charset, "replace")
    except (LookupError, UnicodeError):
        raise Refusal("fetch-failed", "The page names a character set that is unknown.") from None
    if document.mime in _HTML:
        text = _markdown(text, document.url)
    content, url = text.encode(errors="replace"), clip(document.url, 500)
    page = pages.cut(content, TextPosition(1), room - len(url) - len(str(output)))
    if page.next is None or output is None:
        return WebPage(url, page.text, cut_off=page.next is not None)
    output.mkdir(parents=True, exist_ok=True)
    disk.require_room(output, len(content))
    write_private(path := output / f"{mint(SAVED)}.txt", content)
    return WebPage(url, page.text, str(path), page.next)


def _markdown(html: str, url: str) -> str:
    from html_to_markdown import ConversionError, ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        base_url=url,
        compact_tables=True,
        inline_data_media="alt_text_only",
        # Some sites wrap the whole page in one form.
        preprocessing=PreprocessingOptions(remove_forms=False),
    )
    try:
        converted = convert(html, options)
    except ConversionError:
        raise Refusal("not-text", "The page claims to be HTML and is not.") from None
    text = _FRONT_MATTER.sub("", converted.content or "").strip()
    title = converted.metadata and converted.metadata.document.title
    return (f"Title: {title}\n\n" if title else "") + (text or "(No text without JavaScript.)")
