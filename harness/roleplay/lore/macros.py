"""SillyTavern's macros. Text is read once: what a macro yields is never read for macros again.

Unknown macros stay as they are. So do `setvar` and the rest of its scripting, because only a
committed turn may change a story's state.
"""

import re
from collections.abc import Callable
from datetime import datetime
from hashlib import blake2b

from msgspec import Struct

# What one text may gain by its macros. Those past it stay as they are.
MAX_GROWTH = 200_000
_MAX_NESTING = 8
_MAX_DICE = 100
_MAX_DICE_IN_TEXT = 2000

_MARK = re.compile(r"\{\{(?!\{)|\}\}|<(?i:user|bot|char)>")
_CALL = re.compile(r"\s*(//|\w+)(?:\s*(::|:)|\s+|(?<=//)|$)(.*)", re.DOTALL)
_DICE = re.compile(r"(?:(\d{0,3})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
_NAME = re.compile(r"\{\{(?:char|user)\}\}|<(?:user|bot|char)>", re.IGNORECASE)
_TRIM = "{{trim}}"
# These come from a card or a persona, whose own macros are expanded on the way in.
_FIELDS = {
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "persona": "persona",
    "mesexamples": "examples",
}
_VALUES = {
    "char": "char",
    "user": "user",
    "original": "original",
    "lastmessage": "last_message",
    "lastusermessage": "last_user_message",
    "lastcharmessage": "last_char_message",
}
_CLOCK: dict[str, Callable[[datetime], str]] = {
    "time": lambda now: f"{now:%I:%M %p}".lstrip("0"),
    "date": lambda now: f"{now:%B} {now.day}, {now.year}",
    "weekday": lambda now: f"{now:%A}",
    "isotime": lambda now: f"{now:%H:%M}",
    "isodate": lambda now: f"{now:%Y-%m-%d}",
}


class Macros(Struct, frozen=True, kw_only=True):
    """What macros stand for. One whose value is None stays as it is."""

    char: str | None = None
    user: str = "User"
    description: str = ""
    personality: str = ""
    scenario: str = ""
    examples: str = ""
    persona: str = ""
    original: str | None = None  # The prompt that a card's override replaces.
    last_message: str = ""
    last_user_message: str = ""
    last_char_message: str = ""
    now: datetime | None = None  # In the user's time zone.
    seed: str = ""  # Of this turn: `random` and `roll`.
    story_seed: str = ""  # Of the whole story: `pick`.

    def expand(self, text: str, hidden_keys: list[str] | None = None) -> str:
        """`hidden_keys` receives the argument of each `hidden_key`."""
        if not has_macros(text):
            return text
        return _Expansion(self, [] if hidden_keys is None else hidden_keys).of(text)


def has_macros(text: str) -> bool:
    return "{{" in text or ("<" in text and _NAME.search(text) is not None)


def only_names(text: str) -> bool:
    """Whether `char` and `user` alone decide what it expands to."""
    return not has_macros(_NAME.sub("", text))


def draw(*seed: object) -> float:
    """From 0 up to 1, and the same for the same seed in any process or release."""
    digest = blake2b("\0".join(map(str, seed)).encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


class _Expansion:
    def __init__(self, macros: Macros, hidden_keys: list[str]) -> None:
        self._macros = macros
        self._hidden_keys = hidden_keys
        self._room = MAX_GROWTH
        self._dice = 0
        self._fields: dict[str, str | None] = {}

    def of(self, text: str) -> str:
        # Each open macro collects pairs: a piece of text, and whether a macro yielded it.
        stack: list[list[tuple[str, bool]]] = [[]]
        end, identity = 0, draw(text) if "{{" in _NAME.sub("", text) else 0
        for mark in _MARK.finditer(text):
            stack[-1].append((text[end : mark.start()], False))
            token, end = mark[0], mark.end()
            if token == "{{" and len(stack) <= _MAX_NESTING:
                stack.append([])
            elif token == "}}" and len(stack) > 1:
                pieces = stack.pop()
                value = self._call(pieces, (identity, end))
                stack[-1] += self._or([("{{", False), *pieces, ("}}", False)], value)
            elif token[0] == "<":
                value = self._macros.user if token[1] in "uU" else self._macros.char
                stack[-1] += self._or([(token, False)], value)
            else:
                stack[-1].append((token, False))
        stack[-1].append((text[end:], False))
        pieces = stack[0] + [piece for rest in stack[1:] for piece in [("{{", False), *rest]]
        return _trimmed(pieces)

    def _or(self, unchanged: list[tuple[str, bool]], value: str | None) -> list[tuple[str, bool]]:
        if value is None or len(value) > self._room:
            return unchanged
        self._room -= len(value)
        return [(value, value is not _TRIM)]

    def _call(self, pieces: list[tuple[str, bool]], place: tuple[float, int]) -> str | None:
        if not (call := _CALL.match(pieces[0][0])):
            return None
        macros, name = self._macros, call[1].lower()
        pieces = [(call[3], False), *pieces[1:]]
        argument = "".join(piece for piece, _ in pieces)
        match name:
            case "//" | "comment":
                return ""
            case "hidden_key":
                self._hidden_keys.append(argument)
                return ""
            case "reverse":
                return argument[::-1]
            case "random" | "pick" if argument:
                options = _options(pieces, call[2] == "::")
                seed = macros.seed if name == "random" else macros.story_seed
                return options[int(draw(seed, *place) * len(options))]
            case "roll":
                return self._roll(argument, (macros.seed, *place))
        return None if argument.strip() else self._plain(name)

    def _roll(self, formula: str, seed: tuple[object, ...]) -> str | None:
        dice = _DICE.fullmatch(formula.replace(" ", ""))
        most = min(_MAX_DICE, _MAX_DICE_IN_TEXT - self._dice)
        if not dice or (count := int(dice[1] or 1)) > most:
            return None
        self._dice += count
        rolls = (1 + int(draw(*seed, die) * int(dice[2])) for die in range(count))
        return str(sum(rolls) + int(dice[3] or 0))

    def _plain(self, name: str) -> str | None:
        if name in _VALUES:
            value: str | None = getattr(self._macros, _VALUES[name])
            return value
        if name in _FIELDS:
            if name not in self._fields:
                self._fields[name] = None  # A field that names itself ends there.
                self._fields[name] = self.of(getattr(self._macros, _FIELDS[name]))
            return self._fields[name]
        if name in _CLOCK:
            return _CLOCK[name](self._macros.now) if self._macros.now else None
        return {"newline": "\n", "noop": "", "trim": _TRIM}.get(name)


def _options(pieces: list[tuple[str, bool]], by_colons: bool) -> list[str]:
    """A comma in a name that a macro yielded separates nothing."""
    by_colons = by_colons or any("::" in piece for piece, yielded in pieces if not yielded)
    options: list[list[str]] = [[]]
    for piece, yielded in pieces:
        if yielded or by_colons:
            first, *rest = [piece] if yielded else piece.split("::")
        else:
            first, *rest = (part.replace("\\,", ",") for part in re.split(r"(?<!\\),", piece))
        options[-1].append(first)
        options += ([part] for part in rest)
    return ["".join(parts) if by_colons else "".join(parts).strip() for parts in options]


def _trimmed(pieces: list[tuple[str, bool]]) -> str:
    """`trim` takes the line breaks around it along."""
    runs: list[list[str]] = [[]]
    for piece, _ in pieces:
        if piece is _TRIM:
            runs.append([])
        else:
            runs[-1].append(piece)
    texts = ["".join(run) for run in runs]
    for index in range(1, len(texts)):
        texts[index - 1] = texts[index - 1].rstrip("\r\n")
        texts[index] = texts[index].lstrip("\r\n")
    return "".join(texts)
