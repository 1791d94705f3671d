"""A key with those that are held for it, as a model or the Human's viewer writes that."""

from contextlib import suppress

from harness.errors import Refusal
from harness.quoting import clip

_KEYS = (
    "Backspace", "Tab", "Enter", "Escape", "Space", "PageUp", "PageDown", "End", "Home",
    "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown", "Insert", "Delete",
    *(f"F{number}" for number in range(1, 13)),
)  # fmt: skip
# Models also know the names that X11 and other tools have.
_ALIASES = {
    " ": "Space", "return": "Enter", "esc": "Escape", "del": "Delete", "page_up": "PageUp",
    "page_down": "PageDown",
    **{way.lower(): f"Arrow{way}" for way in ("Left", "Up", "Right", "Down")},
}  # fmt: skip
_NAMES = {name.lower(): name for name in _KEYS} | _ALIASES
_MODIFIERS = {name: name for name in ("alt", "control", "meta", "shift")} | {
    "ctrl": "control", "cmd": "meta", "super": "meta",
}  # fmt: skip


def parse(chord: str) -> tuple[set[str], str]:
    """The modifiers in small letters, and a key's name or one character."""
    cut = chord.rfind("+", 0, -1)
    held = chord[:cut].lower().split("+") if cut > 0 else []
    name = _NAMES.get(chord[cut + 1 :].lower(), chord[cut + 1 :])
    if not set(held) <= _MODIFIERS.keys() or not (name in _KEYS or len(name) == 1):
        raise Refusal(
            "invalid-arguments",
            f"{clip(chord, 60)!r} is no key. Name one like Enter, ArrowDown, x or Control+a.",
        )
    return {_MODIFIERS[each] for each in held}, name


def for_audit(chord: str) -> str:
    """Nothing for one that may be typed text."""
    with suppress(Refusal):
        held, name = parse(chord)
        if name in _KEYS or (held & {"control", "meta"} and "alt" not in held):  # AltGr types.
            return chord.strip()
    return ""


def is_character(chord: str) -> bool:
    return len(chord.removeprefix("Shift+")) == 1
