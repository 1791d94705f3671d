"""CHARX: a ZIP of `card.json` and media. No member's name is ever used as a path."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import PureWindowsPath

from harness.errors import Refusal
from harness.roleplay.library.documents import Warnings, malformed

CARD = "card.json"
SCHEME = "embeded://"  # As the specification spells it.
MAX_BYTES = 128 * 2**20
_MAX_MEMBERS = 10_000


def is_archive(data: bytes) -> bool:
    """A JPEG may stand in front, so that the file shows as a picture."""
    if data.startswith(b"\xff\xd8\xff"):
        return zipfile.is_zipfile(io.BytesIO(data))
    return data.startswith(b"PK")


def unpack(data: bytes, warnings: Warnings) -> dict[str, bytes]:
    if data.count(b"PK\x01\x02") > _MAX_MEMBERS:
        raise Refusal("too-large", f"The archive has more than {_MAX_MEMBERS:,} files.")
    members = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            listed = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if sum(member.file_size for member in listed) > MAX_BYTES:
                raise Refusal(
                    "too-large", f"The archive unpacks to more than {MAX_BYTES // 2**20} MiB."
                )
            for member in listed:
                path = PureWindowsPath(member.filename)
                if path.anchor or ".." in path.parts or not path.parts:
                    warnings.add(f"[{member.filename}]", "has an unsafe name, and was left out")
                    continue
                # The other methods unpack without regard to the size that was declared.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError
                with archive.open(member) as file:
                    members[member.filename] = file.read(member.file_size + 1)
    except RuntimeError:
        raise malformed("The archive is encrypted, or not packed with Deflate.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError):
        raise malformed("The archive is damaged or cut short. Download it again.") from None
    if CARD not in members:
        raise malformed(f"The archive has no {CARD} at its root, so it is not a CHARX card.")
    return members


def pack(members: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
            archive.writestr(name, data, method)
    return packed.getvalue()
