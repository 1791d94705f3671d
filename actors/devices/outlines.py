"""How much of an outline a result holds. No I/O happens here."""

import re
from collections import Counter

from harness.errors import Refusal
from harness.quoting import clip

_GONE_BYTES = 600
_REF = re.compile(r"\[(\d+) ")
_FOCUS = re.compile(r"(\[\d+ [a-z -]+) focused")
_FOUND = re.compile(r"\[\d+ text\] ")

MAX_BYTES = 16_000
NOTHING = "nothing"


def pages(text: str, room: int) -> list[str]:
    """Each has at most `room` bytes, and ends with a line unless that is longer than half of it."""
    data, start, found = text.encode(), 0, []
    while len(data) - start > room:
        end = data.rfind(b"\n", start + room // 2, start + room) + 1 or start + room
        while data[end] & 0xC0 == 0x80:  # Inside a character.
            end -= 1
        found.append(data[start:end].decode())
        start = end
    return [*found, data[start:].decode()]


def page(text: str, room: int, number: int) -> tuple[str, str | None]:
    """One of its pages, and which that is if there are several."""
    found = pages(text, room)
    if number > len(found):
        raise Refusal("invalid-arguments", f"The outline ends with page {len(found)}.")
    return found[number - 1], f"{number} of {len(found)}" if len(found) > 1 else None


def brief_changes(before: str, after: str, room: int) -> str | None:
    """None if the outline itself says it better."""
    changed = changes(before, after)
    return changed if len(changed.encode()) <= min(room, max(len(after), 1000)) else None


def matching(text: str, wanted: str) -> str:
    """The lines that hold `wanted`, each with its neighbours."""
    lines, wanted = text.split("\n"), wanted.casefold()
    hits = [index for index, line in enumerate(lines) if wanted in line.casefold()]
    kept = sorted({near for hit in hits for near in (hit - 1, hit, hit + 1)})
    found = "\n".join(lines[index] for index in kept if 0 <= index < len(lines))
    return found or "No line has that text."


def changes(before: str, after: str) -> str:
    """New lines after `+`, then a few that have gone after `-`.

    Moving the focus is no change, and a line whose controls are in new lines has not gone.
    """
    old, new = (_plain(text) for text in (before, after))
    if old == new:
        return NOTHING
    added, gone = _only_in(new, old), _only_in(old, new)
    if not added and not gone:
        return "The same lines are in another order. Observe to see it."
    shown = [f"+ {line}" for line in added]
    restated = set(_REF.findall("\n".join(added)))
    gone = [line for line in gone if not (refs := _REF.findall(line)) or set(refs) - restated]
    brief = [f"- {clip(line, 80)}" for line in gone]
    if sum(map(len, brief)) > _GONE_BYTES:
        brief = [*brief[:3], f"- and {len(gone) - 3} more lines"]
    return "\n".join(shown + brief)


def _plain(text: str) -> list[str]:
    lines = (_FOUND.sub("", text) if " text] " in text else text).split("\n")
    return [_FOCUS.sub(r"\1", line) if " focused" in line else line for line in lines]


def _only_in(lines: list[str], others: list[str]) -> list[str]:
    left, found = Counter(others), []
    for line in lines:
        if left[line]:
            left[line] -= 1
        elif line:
            found.append(line)
    return found
