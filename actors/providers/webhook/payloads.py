"""Any body as a short text."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote_to_bytes

import msgspec

from harness.quoting import clip, quoted, visible

MAX_SUMMARY_CHARACTERS = 4000
_MAX_VALUE_CHARACTERS = 500
_MAX_PATH_CHARACTERS = 120
_MAX_MEMBERS = 200
_MORE = "(more was left out)"


def text_of(body: bytes) -> str:
    if body.startswith(b"payload="):  # GitHub's default: JSON inside a form.
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        value = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict) and isinstance(text := value.get("text"), str) and text.strip():
        return text
    if isinstance(value, dict | list) and (summary := _summary(value)):
        return summary
    start = body[: 4 * MAX_SUMMARY_CHARACTERS + 4].decode(errors="replace").replace("\r\n", "\n")
    return clip(visible(start.strip()), MAX_SUMMARY_CHARACTERS) or "(an empty body)"


def _summary(value: object) -> str:
    lines: list[str] = []
    room = MAX_SUMMARY_CHARACTERS - len(_MORE)
    for line in _fields(value):
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, _MORE])
        lines.append(line)
    return "\n".join(lines)


def _fields(root: object) -> Iterator[str]:
    """One line for each value. The outermost come first, since they say what has happened."""
    waiting = deque([("", root)])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            waiting.extend(
                (clip(f"{path}.{name}" if path else str(name), _MAX_PATH_CHARACTERS), member)
                for name, member in islice(members, _MAX_MEMBERS)
            )
            if len(value) > _MAX_MEMBERS:
                waiting.append((path or "length", f"{len(value):,} entries in all"))
        elif value not in (None, "") and not _is_plumbing(value):
            shown = clip(value, _MAX_VALUE_CHARACTERS) if isinstance(value, str) else value
            yield f"{quoted(path)[1:-1]}: {quoted(shown)}"


def _is_plumbing(value: object) -> bool:
    """Most of a payload from GitHub is links into its API."""
    return isinstance(value, str) and value.startswith("https://api.github.com/")
