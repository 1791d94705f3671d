"""An attachment's name comes from anyone. It is shown as a label, and tamed to name a copy."""

import posixpath
import re

from harness.quoting import clip_bytes

# File systems allow 255, and whoever saves a second copy adds a number.
_MAX_BYTES = 240
_MAX_SUFFIX_BYTES = 20
# Control characters, line breaks, lone surrogates, and what reorders the text around it.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PATH_SYNTAX = re.compile(r"^[.~-]|[/\\:]")


def label(given: str) -> str:
    """One line, never empty. A long one loses its middle and keeps its extension."""
    name = _UNSHOWABLE.sub("_", given).strip() or "file"
    if len(name.encode()) <= _MAX_BYTES:
        return name
    ending = "…" + clip_bytes(suffix(name), _MAX_SUFFIX_BYTES).rstrip()
    return clip_bytes(name, _MAX_BYTES - len(ending.encode())) + ending


def file_name(given: str) -> str:
    """A single component of a path, which is neither hidden nor taken for an option."""
    return _PATH_SYNTAX.sub("_", label(given))


def suffix(name: str) -> str:
    return posixpath.splitext(name)[1]
