"""From a key's name, such as `Control+a`, to the events of pressing it."""

from actors.browser.chromium.cdp import Json
from actors.devices import chords

_ALT, _CONTROL, _META, _SHIFT = 1, 2, 4, 8
_MODIFIERS = {"alt": _ALT, "control": _CONTROL, "meta": _META, "shift": _SHIFT}
_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Escape": 27,
    "Space": 32,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "Insert": 45,
    "Delete": 46,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}
_TEXTS = {"Enter": "\r", "Space": " "}
# On macOS these belong to the menu bar, which an event does not reach.
_EDITING = {"a": "selectAll", "z": "undo"}


def events(chord: str) -> list[Json]:
    """The parameters of `Input.dispatchKeyEvent`, for down and for up."""
    held, name = chords.parse(chord)
    modifiers = sum({_MODIFIERS[each] for each in held})
    if name in _CODES:
        key, code, number = " " if name == "Space" else name, name, _CODES[name]
        text = _TEXTS.get(name, "")
    else:
        key = text = name.upper() if modifiers & _SHIFT else name
        plain = name.isascii() and name.isalnum()
        code = f"{'Digit' if name.isdigit() else 'Key'}{name.upper()}" if plain else ""
        number = ord(name.upper()) if plain else 0
    both = {"key": key, "code": code, "windowsVirtualKeyCode": number, "modifiers": modifiers}
    down: Json = {"type": "rawKeyDown", **both}
    if text and not modifiers & ~_SHIFT:
        down |= {"type": "keyDown", "text": text}
    if modifiers in (_CONTROL, _META) and name.lower() in _EDITING:
        down["commands"] = [_EDITING[name.lower()]]
    return [down, {"type": "keyUp", **both}]
