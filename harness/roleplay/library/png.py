"""The text chunks of a PNG, where a card is kept as base64."""

import base64
import struct
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from harness.errors import Refusal
from harness.roleplay.library import documents
from harness.roleplay.library.documents import malformed

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MAX_CHUNKS = 200_000
_END_BYTES = 12


class TextChunk(NamedTuple):
    kind: bytes
    keyword: str
    body: bytes
    intact: bool

    def card(self) -> bytes:
        """The JSON in it."""
        what = f"The PNG's `{self.keyword}` chunk"
        if not self.intact:
            raise malformed(f"{what} is damaged or cut short. Download the card again.")
        try:
            text = self._text(what)
            if text.lstrip().startswith(b"{"):
                return text
            return base64.urlsafe_b64decode(text + b"==")  # This takes both alphabets.
        except (ValueError, zlib.error):
            raise malformed(f"{what} does not hold a card in base64.") from None

    def _text(self, what: str) -> bytes:
        if self.kind == b"tEXt":
            return self.body
        packed = self.body[1:]
        if self.kind == b"iTXt":
            _language, _translation, packed = self.body[2:].split(b"\0", 2)
            if self.body.startswith(b"\0"):
                return packed
        text = zlib.decompressobj().decompress(packed, documents.MAX_BYTES + 1)
        if len(text) > documents.MAX_BYTES:
            limit = documents.MAX_BYTES // 2**20
            raise Refusal("too-large", f"{what} unpacks to more than {limit} MiB.")
        return text


def split(data: bytes) -> tuple[bytes, list[TextChunk]]:
    """The picture without its texts, and those: wherever they stand, even after its end."""
    at, kept = len(SIGNATURE), [SIGNATURE]
    texts: list[TextChunk] = []
    while at + 8 <= len(data) and data[at + 4 : at + 8].isalpha():
        if len(kept) + len(texts) > _MAX_CHUNKS:
            raise Refusal("too-large", f"The PNG has more than {_MAX_CHUNKS:,} chunks.")
        length, kind = struct.unpack_from(">I4s", data, at)
        chunk = data[at : at + length + 12]
        if kind in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, body = chunk[8:-4].partition(b"\0")
            intact = zlib.crc32(chunk[4:-4]).to_bytes(4) == chunk[-4:]
            texts.append(TextChunk(kind, keyword.decode("latin-1"), body, intact))
        else:
            kept.append(chunk)
        at += len(chunk)
    return b"".join(kept), texts


def with_texts(picture: bytes, added: Mapping[str, bytes]) -> bytes:
    """`picture` is of the host's own making, so it ends with its last chunk."""
    parts = [picture[:-_END_BYTES]]
    for keyword, text in added.items():
        chunk = b"tEXt" + keyword.encode("latin-1") + b"\0" + text
        parts += [(len(chunk) - 4).to_bytes(4), chunk, zlib.crc32(chunk).to_bytes(4)]
    return b"".join([*parts, picture[-_END_BYTES:]])
