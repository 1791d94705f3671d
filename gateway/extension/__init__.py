"""The extension for the Human's daily browser, put together as a browser loads it."""

import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path

import msgspec

from actors.browser.chromium import documents
from harness.errors import Refusal

_HERE = Path(__file__).parent
_OF_THE_CLIENT = (
    "core/base.css", "core/dom.js", "core/language.js", "core/sign-in.js", "core/value.js",
    "ui/controls.css",
)  # fmt: skip
_SPEAKING = ("link.js", "rules.js", "share.js", "worker.js")


def files() -> dict[str, bytes]:
    """By path. It holds no secret, and is the same for every host of this version."""
    own = (each for each in _HERE.iterdir() if each.suffix in (".js", ".css", ".html", ".png"))
    scripts = {"enter": documents.ENTER, "call": documents.CALL, "version": version()}
    return {
        "manifest.json": (_HERE / "manifest.json").read_bytes(),
        "scripts.json": msgspec.json.encode(scripts),
        **{f"extension/{each.name}": each.read_bytes() for each in sorted(own)},
        **{f"web/{name}": (_HERE.parent / "web" / name).read_bytes() for name in _OF_THE_CLIENT},
    }


@cache
def version() -> str:
    """It changes with the parts that the host relies on."""
    parts = [documents.ENTER, documents.CALL, *((_HERE / n).read_text("utf-8") for n in _SPEAKING)]
    return hashlib.blake2b("".join(parts).encode(), digest_size=8).hexdigest()


def save(folder: Path) -> None:
    """Only into a folder that is empty or has an earlier copy."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / "extension/share.js").exists():
            raise Refusal("conflict", f"{folder} holds other files. Name a new folder.")
        for name, content in files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise Refusal("invalid-params", f"{folder} cannot be written: {error.strerror}.") from None


def archive() -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files().items():
            archive.writestr(name, content)
    return packed.getvalue()
