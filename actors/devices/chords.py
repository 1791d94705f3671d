"""A key with those that are held for it, as a model or the Human's viewer writes that."""

from harness.errors import Refusal
from harness.quoting import clip

_KEYS = (
    "Backspace", "Tab", "Enter", "Escape", "Space", "PageUp", "PageDown", "End", "Home",
    "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown", "Insert", "Delete",
    *(f"F{number}" for number in range(1, 13)),
)  # fmt: skip
_NAMES = {name.lower(): name for name in _KEYS} | {" ": "Space"}
_MODIFIERS = {"alt", "control", "meta", "shift"}


def parse(chord: str) -> tuple[set[str], str]:
    """The modifiers in small letters, and a key's name or one character."""
    cut = chord.rfind("+", 0, -1)
    held = set(chord[:cut].lower().replace("ctrl", "control").split("+") if cut > 0 else ())
    name = _NAMES.get(chord[cut + 1 :].lower(), chord[cut + 1 :])
    if not held <= _MODIFIERS or not (name in _KEYS or len(name) == 1):
        raise Refusal(
            "invalid-arguments",
            f"{clip(chord, 60)!r} is no key. Name one like Enter, ArrowDown, x or Control+a.",
        )
    return held, name


def for_audit(chord: str) -> str:
    """Nothing for one that may be typed text."""
    is_text = len(chord.rpartition("+")[2]) <= 1 or not chord.replace("+", "").isalpha()
    return "" if is_text else chord


def is_character(chord: str) -> bool:
    return len(chord.removeprefix("Shift+")) == 1
