"""Screenshots. That of a large screen is made smaller, and points are in its pixels."""

import io
import os
import zlib

from PIL import ImageGrab

from actors.computer.messages import Picture

_LONGEST_SIDE = 1600


def scale(width: int, height: int) -> float:
    """The screen's pixels for one of a screenshot."""
    return max(1, width / _LONGEST_SIDE, height / _LONGEST_SIDE)


def take(unless: int | None = None) -> Picture | None:
    """None if its checksum is `unless`."""
    image = ImageGrab.grab(xdisplay=os.environ["DISPLAY"])
    if (factor := scale(*image.size)) > 1:
        image = image.resize((round(image.width / factor), round(image.height / factor)))
    image.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    checksum = zlib.crc32(data := jpeg.getvalue())
    return None if checksum == unless else Picture(data, *image.size, checksum)
