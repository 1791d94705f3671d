"""API keys and private headers. Each is a file, so the database and its copies hold no secret.

A file's id can begin with a mark of its owner: what uses it, and at which address. By that a
Restore finds the current one, also when the database that named it is gone.
"""

import hashlib
import os
import re
import secrets
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from harness import decoding
from harness.errors import Refusal, require
from harness.files import write_private
from harness.home import Home
from harness.models.records import Model

_FITS_A_HEADER = re.compile(r"[!-~]{1,8192}")
_HEADER_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,79}")
_HEADER_VALUE = re.compile(r"[ -~]{1,8192}")
_HOSTS_HEADERS = {
    "accept-encoding", "connection", "content-encoding", "content-length", "content-type",
    "expect", "host", "te", "trailer", "transfer-encoding", "upgrade",
}  # fmt: skip
MAX_HEADERS = 20


@dataclass(frozen=True, repr=False)
class Secrets:
    key: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def values(self) -> list[str]:
        """What a server must not be allowed to repeat. It may quote `Bearer X` as `X`."""
        sent = [self.key or "", *self.headers.values()]
        return list(filter(None, {*sent, *(each.rpartition(" ")[2] for each in sent)}))


def store(home: Home, key: str, owner: str = "") -> str:
    """Write the key to disk and return its new id."""
    return keep(home, checked(key).encode(), new_id(owner))


def store_headers(home: Home, headers: Mapping[str, str], owner: str) -> str:
    return keep(home, msgspec.json.encode(headers), new_id(owner))


def owner_of(what: Literal["key", "headers"], model: Model) -> str:
    return f"{what} {model.server} {model.name}"


def new_id(owner: str) -> str:
    return _mark(owner) + secrets.token_hex(6)


def owned(home: Home, owner: str) -> list[str]:
    """The ids of its files, the newest first."""
    files = home.keys.glob(f"{_mark(owner)}*")
    return [each.name for each in sorted(files, key=lambda each: -each.lstat().st_mtime_ns)]


def is_unmarked(key_id: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", key_id) is not None


def _mark(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:20]


def checked(key: str) -> str:
    key = key.strip()
    if not _FITS_A_HEADER.fullmatch(key):
        raise Refusal(
            "invalid-params",
            "An API key is one word of plain ASCII characters; copy it again and paste only that.",
        )
    return key


def changed_headers(old: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """None removes a header. A refusal repeats no value, nor a name that could be one."""
    headers = dict(old)
    for given, value in changes.items():
        name = given.strip().lower()
        require(_HEADER_NAME.fullmatch(name), "Name a header with letters, digits and hyphens.")
        require(name not in _HOSTS_HEADERS, f"Leave out the header {name}; the host decides that.")
        if value is None:
            require(headers.pop(name, None), "The model has no such header to remove.")
        else:
            headers[name] = value = value.strip()
            require(_HEADER_VALUE.fullmatch(value), "Give each header one line of plain ASCII.")
    require(len(headers) <= MAX_HEADERS, f"A model can have {MAX_HEADERS} headers.")
    return headers


def keep(home: Home, secret: bytes, key_id: str | None = None) -> str:
    """Write any secret to disk, under a new id unless one is given."""
    key_id = key_id or secrets.token_hex(8)
    home.keys.mkdir(mode=0o700, exist_ok=True)
    write_private(home.keys / key_id, secret)
    return key_id


def discard(home: Home, key_id: str) -> None:
    (home.keys / key_id).unlink(missing_ok=True)


def files_of(model: Model) -> set[str]:
    return {each for each in (model.key_id, model.headers_id) if each}


def is_missing(home: Home, model: Model) -> bool:
    """Whether a key or headers that were saved are not here, as after a Restore elsewhere."""
    try:
        headers_of(home, model)
        return model.key_id is not None and not key_of(home, model)
    except Refusal:
        return True


def resolve(home: Home, model: Model) -> Secrets:
    """Refuses if a secret that the model should have is unusable."""
    if model.unconfirmed:
        raise Refusal(
            "model-unavailable",
            f"This model came from a backup, and would send a secret of this machine to "
            f"{model.server}. If that is right, save the model again with its secrets. Run "
            f"`botharness model update {shlex.quote(model.name)} --resend-secrets`.",
        )
    return Secrets(key_of(home, model), headers_of(home, model))


def headers_of(home: Home, model: Model) -> dict[str, str]:
    if model.headers_id is None:
        return {}
    try:
        return decoding.from_json((home.keys / model.headers_id).read_bytes(), dict[str, str])
    except (OSError, ValueError):
        names = ", ".join(model.header_names)
        raise Refusal(
            "model-unavailable",
            f"The model's private headers are missing. Give them again: {names}. Use "
            f"`botharness model update {shlex.quote(model.name)} --header NAME`.",
        ) from None


def key_of(home: Home, model: Model) -> str | None:
    if model.key_id is not None:
        source = "The model's key file"
        try:
            key = decoding.as_text((home.keys / model.key_id).read_bytes()).strip()
        except OSError:
            key = ""
    elif model.api_key_env is not None:
        source = f"The host's environment variable {model.api_key_env}"
        key = os.environ.get(model.api_key_env, "").strip()
    else:
        return None
    if not _FITS_A_HEADER.fullmatch(key):
        raise Refusal("model-unavailable", f"{source} is missing or holds no usable key.")
    return key
