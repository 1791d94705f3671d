"""API keys. Each is a private file of its own, so the database and its copies hold no secret."""

import os
import re
import secrets

from harness.errors import Refusal
from harness.files import write_private
from harness.home import Home
from harness.models.records import Model

_FITS_A_HEADER = re.compile(r"[!-~]{1,8192}")


def store(home: Home, key: str) -> str:
    """Write the key to disk and return its new id."""
    key = key.strip()
    if not _FITS_A_HEADER.fullmatch(key):
        raise Refusal(
            "invalid-params",
            "An API key is one word of plain ASCII characters; copy it again and paste only that.",
        )
    return keep(home, key.encode())


def keep(home: Home, secret: bytes, key_id: str | None = None) -> str:
    """Write any secret to disk, under a new id unless one is given."""
    key_id = key_id or secrets.token_hex(8)
    home.keys.mkdir(mode=0o700, exist_ok=True)
    write_private(home.keys / key_id, secret)
    return key_id


def discard(home: Home, key_id: str) -> None:
    (home.keys / key_id).unlink(missing_ok=True)


def resolve(home: Home, model: Model) -> str | None:
    """The model's key, or None if it has none. Refuses if the key it should have is unusable."""
    if model.key_id is not None:
        source = "The model's key file"
        try:
            key = (home.keys / model.key_id).read_text("ascii").strip()
        except (OSError, UnicodeDecodeError):
            key = ""
    elif model.api_key_env is not None:
        source = f"The host's environment variable {model.api_key_env}"
        key = os.environ.get(model.api_key_env, "").strip()
    else:
        return None
    if not _FITS_A_HEADER.fullmatch(key):
        raise Refusal("model-unavailable", f"{source} is missing or holds no usable key.")
    return key
