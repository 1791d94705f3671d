"""Telling from a row's bytes that it holds no copy, so that few rows need to be decoded.

JSON that is quoted in JSON gains backslashes, and its line breaks and tabs become letters. With the
backslashes dropped and those letters put in, a text is the same bytes at every depth. Only a
`\\u` escape can hide it then, so a row that has one always passes.
"""

from collections.abc import Iterable

_LETTERS = bytes.maketrans(b"\b\f\n\r\t", b"bfnrt")
_ESCAPE = b"\\u"
# The middle of a window is in its two neighbours as well, and still too long to occur by chance.
_NEEDLE_CHARACTERS = 16
# Looking for more takes as long as decoding does.
_MOST_NEEDLES = 300


class Prefilter:
    """Every text that holds one of `sought`, at any depth, passes. So do some others."""

    def __init__(self, sought: Iterable[str]) -> None:
        self._needles: list[bytes] = []
        self.add(sought)

    def add(self, sought: Iterable[str]) -> None:
        for text in sorted(filter(None, sought), key=lambda each: (len(each), each)):
            whole = _flat(raw := _encoded(text))
            if _ESCAPE not in raw and not any(needle in whole for needle in self._needles):
                start = max(len(text) - _NEEDLE_CHARACTERS, 0) // 2
                self._needles.append(_flat(_encoded(text[start : start + _NEEDLE_CHARACTERS])))
            if len(self._needles) > _MOST_NEEDLES:
                self._needles = [b""]
                break

    def passes(self, text: str | bytes) -> bool:
        raw = _encoded(text) if isinstance(text, str) else text
        return _ESCAPE in raw or any(map(_flat(raw).__contains__, self._needles))


def _flat(raw: bytes) -> bytes:
    return raw.translate(_LETTERS, b"\\")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
