"""How much of an outline a result holds. No I/O happens here."""

import re
from collections import Counter

from harness.quoting import clip

_GONE_BYTES = 600
_REF = re.compile(r"\[(\d+) ")
_FOCUS = re.compile(r"(\[\d+ [a-z -]+) focused")
_FOUND = re.compile(r"\[\d+ text\] ")
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_PASSWORD = re.compile(
    r"([?&#][^=&#?]{0,60}?(?:pass(?:w[a-z]*|phrase|code)?|pwd?)(?:%5D|\W|\d)?=)[^&#]+",
    re.IGNORECASE,
)

NOTHING = "nothing"


def address(url: str, limit: int = 500) -> str:
    """Without a password, which a form sent by GET puts there. A title can be an address too."""
    return clip(_PASSWORD.sub(r"\1(hidden)", _LOGIN.sub("", url[:10_000], count=1)), limit)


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


def matching(text: str, wanted: str) -> str:
    """The lines that hold `wanted`, each with its neighbours."""
    lines, wanted = text.split("\n"), wanted.casefold()
    hits = [index for index, line in enumerate(lines) if wanted in line.casefold()]
    kept = sorted({near for hit in hits for near in (hit - 1, hit, hit + 1)})
    return "\n".join(lines[index] for index in kept if 0 <= index < len(lines))


def changes(before: str, after: str) -> str:
    """New lines after `+`, then a few that have gone after `-`.

    Moving the focus is no change, and a line whose controls are in new lines has not gone.
    """
    old, new = (_plain(text) for text in (before, after))
    if old == new:
        return NOTHING
    added, gone = _only_in(new, old), _only_in(old, new)
    if not added and not gone:
        return "The same lines are in another order. Call browser_observe."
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
