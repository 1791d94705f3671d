"""An avatar is kept as pixels alone: a PNG for exports, and a small WebP to show."""

import io

from harness.roleplay.library import bulk
from harness.store.transaction import Db
from harness.workspace import images

_EDGE = 2048
_SHOWN_EDGE = 400


def cleaned(data: bytes) -> list[bytes]:
    """The pieces to store: the WebP, then those of the PNG. For a worker process."""
    picture, _ = images.decoded(io.BytesIO(data), _EDGE)
    picture.info.clear()
    picture.thumbnail((_EDGE, _EDGE))
    picture.save(whole := io.BytesIO(), "PNG", compress_level=3)
    picture.thumbnail((_SHOWN_EDGE, _SHOWN_EDGE))
    picture.save(small := io.BytesIO(), "WEBP", quality=85)
    return [small.getvalue(), *bulk.split(whole.getvalue())]


def square(picture: bytes, edge: int) -> bytes:
    return images.fitted(io.BytesIO(picture), edge)


def blank() -> bytes:
    """For a card that has no picture and is wanted as a PNG."""
    from PIL import Image

    Image.new("RGB", (400, 600), "slategray").save(picture := io.BytesIO(), "PNG")
    return picture.getvalue()


def shown(db: Db, avatar: str | None) -> bytes:
    return bulk.pieces(db, avatar, last=0)


def whole(db: Db, avatar: str | None) -> bytes:
    return bulk.pieces(db, avatar, first=1)
