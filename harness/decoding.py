"""Bytes as text, however people saved it. All that reads their files comes here.

UTF-8 is taken at once. For anything else chardet names the encoding, which holds the GIL.
"""

import codecs
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

T = TypeVar("T")

UTF_8 = "utf-8"
SNIFF_BYTES = 8000  # As far as Git looks.

# What editors and spreadsheets save today. With DOS and mainframe code pages among them, a short
# file would often be taken for one of those.
_CANDIDATES = (
    "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp932", "euc-jp", "cp949",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "koi8-r",
)  # fmt: skip
# A lone `£` or `ï` fits several code pages about as well, and this is by far the most used.
_HEAD_START = {"cp1252": 0.008}
_SAMPLE_BYTES = 100_000
_LEAD_BYTES = 200  # Before the first that is not UTF-8. chardet scores only a sample's start.
_GOOD_FOR_EACH_BAD = 4


class Decoded(NamedTuple):
    marked: str  # With its byte order mark, if it has one, so that it encodes as it was.
    encoding: str

    @property
    def text(self) -> str:
        return self.marked.removeprefix("\ufeff")


def decode(content: bytes, *, whole: bool = True) -> Decoded | None:
    """None if it is binary. U+FFFD stands for a damaged character.

    Unless it is `whole`, the content may end within a character, which is then left out.
    """
    if (encoding := encoding_of(content, whole=whole)) is None:
        return None
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    return Decoded(decoder.decode(content, final=whole), encoding)


def as_text(content: bytes) -> str:
    """One of the profile's own small files, which an editor may have saved again."""
    return decoded.text if (decoded := decode(content)) else content.decode(errors="replace")


def from_json(content: bytes, kind: type[T]) -> T:
    """As `as_text`. Raises `msgspec.DecodeError`."""
    return msgspec.json.decode(as_text(content), type=kind)


def is_plain(content: bytes, *, whole: bool = True) -> bool:
    """Whether it is UTF-8 text, which needs no detection."""
    return not _has_nul(content) and _first_fault(content, whole) is None


def encoding_of(content: bytes, *, whole: bool = True) -> str | None:
    """The name of a codec that neither adds nor drops a byte order mark. None if it is binary."""
    has_nul = _has_nul(content)
    if (fault := 0 if has_nul else _first_fault(content, whole)) is None:
        return UTF_8
    around = content[max(fault - _SAMPLE_BYTES, 0) : fault + _SAMPLE_BYTES]
    if not has_nul and (content.startswith(codecs.BOM_UTF8) or _is_damaged_utf8(around)):
        return UTF_8
    import chardet

    guesses = chardet.detect_all(
        content[max(fault - _LEAD_BYTES, 0) : fault + 2 * _SAMPLE_BYTES],
        ignore_threshold=True,
        max_bytes=_SAMPLE_BYTES,  # Less than it is given, so it knows that the end is cut.
        include_encodings=_CANDIDATES,
        compat_names=False,
    )
    best = max(guesses, key=lambda g: g["confidence"] + _HEAD_START.get(g["encoding"] or "", 0))
    name = best["encoding"]
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if content.startswith(codecs.BOM_LE) else f"{name}-be"
    if name == "gb18030":  # It can write anything, of which a program that reads GBK knows little.
        with suppress(UnicodeError):
            return "gbk" if content.decode("gbk") == content.decode(name) else name
    return name if name and (not has_nul or name.startswith(("utf-16", "utf-32"))) else None


def _has_nul(content: bytes) -> bool:
    return content.find(0, 0, SNIFF_BYTES) >= 0


def _first_fault(content: bytes, whole: bool) -> int | None:
    try:
        if not content.isascii():
            codecs.getincrementaldecoder(UTF_8)().decode(content, final=whole)
    except UnicodeDecodeError as error:
        return error.start
    return None


def _is_damaged_utf8(content: bytes) -> bool:
    """Such as a log with a stray byte. To chardet, one bad byte rules UTF-8 out."""
    text = content.decode(errors="replace")
    bad = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - bad >= _GOOD_FOR_EACH_BAD * bad
