"""Typing any text, on whatever keyboard layout the display has."""

import time
from collections.abc import Callable, Iterable, Iterator

from Xlib import XK, X
from Xlib.ext import xtest

from actors.computer.x11.display import Display
from actors.devices import chords
from harness.errors import Refusal

TYPING_SECONDS = 60  # The host ends a desktop that is silent for twice as long.

_MODIFIERS = {"alt": "Alt_L", "control": "Control_L", "meta": "Super_L", "shift": "Shift_L"}
_NAMES = {
    "Backspace": "BackSpace", "Enter": "Return", "Space": "space", "PageUp": "Prior",
    "PageDown": "Next", "\n": "Return", "\t": "Tab",
}  # fmt: skip
_UNICODE = 0x01000000
_OPEN_SECONDS = 0.1
_READ_SECONDS = 20
_AT_A_TIME = 100  # Keys that a program may have yet to read when the typing is cut short.


class Keyboard:
    def __init__(self, display: Display) -> None:
        self._display = display
        self._connection = display.connection

    def press(self, chord: str) -> None:
        held, name = chords.parse(chord)
        if held and len(name) == 1 and name.isascii():
            name = name.lower()  # Control+S is commonly meant without Shift.
        modifiers = [XK.string_to_keysym(_MODIFIERS[each]) for each in held]
        self._strike([_symbol(name)], modifiers, lambda: None)

    def type(self, text: str, check_cancelled: Callable[[], None]) -> None:
        """Raises a `Refusal` if the window stops reading it, or reads too slowly."""
        text, deadline = text.replace("\r\n", "\n"), time.monotonic() + TYPING_SECONDS

        def rest() -> Iterator[int]:
            for index in range(1, len(text)):
                if time.monotonic() > deadline:
                    why = f"The window is slow, so only the first {index} characters were typed."
                    raise Refusal("busy", f"{why} Type the rest with no ref.")
                yield _symbol(text[index])

        self._strike(map(_symbol, text[:1]), [], check_cancelled)
        if text[1:]:  # The first key may open the field that takes the rest, as in a search.
            self._display.catch_up()
            time.sleep(_OPEN_SECONDS)
            check_cancelled()
            self._strike(rest(), [], check_cancelled)

    def _strike(
        self, symbols: Iterable[int], modifiers: list[int], check_cancelled: Callable[[], None]
    ) -> None:
        """A symbol that no key has is lent a spare key, until the program has read it."""
        keys, spare = self._layout()
        held, shift = [keys[each][0] for each in modifiers], keys[XK.XK_Shift_L][0]
        lent: dict[int, int] = {}
        try:
            for count, symbol in enumerate(symbols, 1):
                is_new = symbol not in keys and symbol not in lent
                if count % _AT_A_TIME == 0 or (is_new and len(lent) == len(spare)):
                    self._take_back(lent, check_cancelled)
                if symbol not in keys and symbol not in lent:
                    lent[symbol] = spare[len(lent)]
                    self._connection.change_keyboard_mapping(lent[symbol], [(symbol, symbol)])
                code, is_shifted = keys.get(symbol) or (lent[symbol], False)
                down = list(dict.fromkeys([*held, *[shift] * is_shifted, code]))
                for each in down:
                    xtest.fake_input(self._connection, X.KeyPress, each)
                for each in reversed(down):
                    xtest.fake_input(self._connection, X.KeyRelease, each)
        finally:
            if lent:
                self._take_back(lent, check_cancelled)

    def _take_back(self, lent: dict[int, int], check_cancelled: Callable[[], None]) -> None:
        """Only once the window has read those keys, or it would take them for others."""
        deadline = time.monotonic() + _READ_SECONDS
        try:
            while not self._display.catch_up():
                check_cancelled()
                if time.monotonic() > deadline:
                    why = "The window has stopped reading keys, so only a part was typed."
                    raise Refusal("busy", f"{why} Observe before you go on.")
        finally:
            for code in lent.values():
                self._connection.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])
            lent.clear()
        check_cancelled()

    def _layout(self) -> tuple[dict[int, tuple[int, bool]], list[int]]:
        """Each symbol's key and whether that takes Shift, and the keys that have no symbol."""
        about = self._connection.display.info
        first = about.min_keycode
        rows = self._connection.get_keyboard_mapping(first, about.max_keycode - first + 1)
        keys = {
            row[level]: (code, bool(level))
            for level in (1, 0)
            for code, row in reversed(list(enumerate(rows, first)))
        }
        return keys, [code for code, row in enumerate(rows, first) if code > 8 and not any(row)]


def _symbol(name: str) -> int:
    if len(name := _NAMES.get(name, name)) > 1:
        return int(XK.string_to_keysym(name.removeprefix("Arrow")))
    return ord(name) if ord(name) < 0x100 else _UNICODE + ord(name)
