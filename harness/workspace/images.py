"""Pictures for models and for avatars. Decoding holds the GIL, so it is for a worker process."""

import base64
import io
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from harness.access.records import Reach
from harness.errors import Refusal
from harness.sessions.events import Image
from harness.workspace.paths import open_file

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

MAX_PIXELS = 80_000_000
MAX_EDGE = 1568  # Model servers scale anything larger down themselves.
MAX_BYTES = 1_000_000  # A picture is sent again with every later request.

_SIGNATURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def is_image(descriptor: int) -> bool:
    """Whether the file starts like a PNG, JPEG, GIF or WebP. Cheap enough for any thread."""
    return bool(_SIGNATURE.match(os.pread(descriptor, 12, 0)))


def load(descriptor: int) -> Image | None:
    """The picture, upright, still and small enough; None for another kind of file.

    It is always decoded and encoded anew, since a server that rejects one picture in a history
    rejects every request after it. A damaged or huge picture is a `Refusal`.
    """
    if not is_image(descriptor):
        return None
    with os.fdopen(descriptor, "rb", closefd=False) as file:
        return _shrunk(file)


def load_bytes(content: bytes) -> Image | None:
    """As `load`."""
    return _shrunk(io.BytesIO(content)) if _SIGNATURE.match(content) else None


def _shrunk(file: BinaryIO) -> Image:
    picture, kind = decoded(file, MAX_EDGE)
    return encoded(picture, lossless=kind in ("PNG", "GIF") or picture.mode == "RGBA")


def encoded(picture: "Pixels", *, lossless: bool) -> Image:
    """Small enough for a model. It is `lossless` only if that fits."""
    from PIL import Image as pillow

    picture.thumbnail((MAX_EDGE, MAX_EDGE))
    if lossless:
        picture.save(exact := io.BytesIO(), "PNG")
        if exact.tell() <= MAX_BYTES:
            return _in_base64("image/png", exact)
    flat = pillow.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    for quality in (85, 60, 30):
        flat.save(lossy := io.BytesIO(), "JPEG", quality=quality)
        if lossy.tell() <= MAX_BYTES:
            break
    return _in_base64("image/jpeg", lossy)


def load_file(reach: Reach, path: str) -> Image | None:
    descriptor = open_file(reach, path, os.O_RDONLY)
    try:
        return load(descriptor)
    finally:
        os.close(descriptor)


def square(path: Path, edge: int) -> bytes:
    """The middle of a picture as a still WebP, with nothing of the file but its pixels."""
    with path.open("rb") as file:
        if not is_image(file.fileno()):
            raise Refusal("invalid-image", "Choose a PNG, JPEG, GIF or WebP image.")
        return fitted(file, edge)


def fitted(file: BinaryIO, edge: int) -> bytes:
    """As `square`."""
    from PIL import ImageOps

    picture = ImageOps.fit(decoded(file, edge)[0], (edge, edge))
    picture.info.clear()
    picture.save(content := io.BytesIO(), "WEBP", quality=85)
    return content.getvalue()


def decoded(file: BinaryIO, edge: int) -> "tuple[Pixels, str | None]":
    """The upright pixels, at no less than `edge` if there are as many, and the file's format."""
    from PIL import Image as pillow
    from PIL import ImageOps

    too_large = Refusal("too-large", f"The image has over {MAX_PIXELS:,} pixels; scale it down.")
    try:
        source = pillow.open(file, formats=_FORMATS)
        if source.width * source.height > MAX_PIXELS:
            raise too_large
        source.draft(None, (edge, edge))
        mode = "RGBA" if source.has_transparency_data else "RGB"
        return ImageOps.exif_transpose(source).convert(mode), source.format
    except pillow.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise Refusal("invalid-image", "The image is damaged, so it cannot be shown.") from None


def _in_base64(mime: str, content: io.BytesIO) -> Image:
    return Image(mime, base64.b64encode(content.getbuffer()).decode())
