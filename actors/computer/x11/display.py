"""The X server: its windows, as the window manager lists them, and the pointer."""

import select
import time
from contextlib import suppress
from typing import Any, NamedTuple

from Xlib import X, error
from Xlib.display import Display as Connection
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage

from actors.computer.x11 import pictures
from harness.errors import Refusal

LEFT, RIGHT = 1, 3

_UP, _DOWN, _LEFTWARDS, _RIGHTWARDS = 4, 5, 6, 7
_PING_SECONDS = 3
_WITHOUT_PING_SECONDS = 0.1
_AS_A_PERSON = 2  # A window manager may ignore what a mere program asks.
_ADD = 1

Point = tuple[int, int]


class Window(NamedTuple):
    id: int
    title: str
    pid: int | None
    is_active: bool


class Display:
    def __init__(self) -> None:
        try:
            self.connection = Connection()
        except (error.DisplayError, error.ConnectionClosedError, OSError):
            why = "The screen cannot be opened. Start the host in the X11 session that it shows."
            raise Refusal("no-desktop", why) from None
        self._root = self.connection.screen().root
        self._atom = self.connection.get_atom
        self._held: set[int] = set()
        self._pings = 0

    def windows(self) -> list[Window]:
        found, active = [], self._active()
        for each in self._property(self._root.id, "_NET_CLIENT_LIST"):
            title = self._property(each, "_NET_WM_NAME") or self._property(each, "WM_NAME")
            pid = next(iter(self._property(each, "_NET_WM_PID")), None)
            text = title.decode(errors="replace") if isinstance(title, bytes) else ""
            found.append(Window(each, text, pid, each == active))
        return found

    def focus(self, window: int) -> None:
        self._ask(window, "_NET_ACTIVE_WINDOW", _AS_A_PERSON)

    def close(self, window: int) -> None:
        self._ask(window, "_NET_CLOSE_WINDOW", 0, _AS_A_PERSON)

    def maximize(self, window: int) -> None:
        both = (self._atom(f"_NET_WM_STATE_MAXIMIZED_{way}") for way in ("VERT", "HORZ"))
        self._ask(window, "_NET_WM_STATE", _ADD, *both, _AS_A_PERSON)

    def on_screen(self, x: float, y: float) -> Point:
        """From a screenshot's pixels."""
        size = self._root.get_geometry()
        factor = pictures.scale(size.width, size.height)
        return round(x * factor), round(y * factor)

    def shows(self, point: Point) -> bool:
        size = self._root.get_geometry()
        return bool(0 <= point[0] < size.width and 0 <= point[1] < size.height)

    def middle(self, window: int | None = None) -> Point:
        """By default of the active window."""
        chosen = self._window(window or self._active() or self._root.id)
        size = chosen.get_geometry()
        at = self._root.translate_coords(chosen, size.width // 2, size.height // 2)
        return at.x, at.y

    def is_covered(self, point: Point) -> bool:
        """Whether a menu or another window lies over the active one there."""
        with suppress(error.BadWindow):
            top = self._root.translate_coords(self._root, *point).child
            active = self._window(self._active() or self._root.id)
            while (parent := active.query_tree().parent) and parent != self._root:
                active = parent  # Up to the window manager's frame.
            return bool(top) and top != active and not self._is_a(top.id, "TOOLTIP")
        return False

    def has_menu(self) -> bool:
        """One that is open takes all keys."""
        with suppress(error.BadWindow):
            return any(
                self._is_a(each.id, "POPUP_MENU", "DROPDOWN_MENU")
                and each.get_attributes().map_state == X.IsViewable
                for each in self._root.query_tree().children
            )
        return False

    def move(self, point: Point) -> None:
        x, y = (min(max(each, 0), 2**15 - 1) for each in point)
        xtest.fake_input(self.connection, X.MotionNotify, x=x, y=y)

    def button(self, button: int, *, down: bool) -> None:
        (self._held.add if down else self._held.discard)(button)
        xtest.fake_input(self.connection, X.ButtonPress if down else X.ButtonRelease, button)

    def click(self, button: int, times: int = 1) -> None:
        for _ in range(times):
            self.button(button, down=True)
            self.button(button, down=False)

    def scroll(self, down: int, right: int) -> None:
        self.click(_DOWN if down > 0 else _UP, abs(down))
        self.click(_RIGHTWARDS if right > 0 else _LEFTWARDS, abs(right))

    def let_go(self) -> None:
        for button in list(self._held):
            self.button(button, down=False)

    def catch_up(self) -> bool:
        """Wait until the active window has read its input: it answers a ping only after that.

        False if it is still busy.
        """
        self.connection.sync()
        window, ping = self._active(), self._atom("_NET_WM_PING")
        if not window or ping not in self._property(window, "WM_PROTOCOLS"):
            time.sleep(_WITHOUT_PING_SECONDS)
            return True
        self._pings += 1
        # GTK sends its answer to those who listen for the first, and Qt for the second.
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
        message = self._message(window, "WM_PROTOCOLS", ping, self._pings, window)
        self._window(window).send_event(message, onerror=error.CatchError())
        deadline = time.monotonic() + _PING_SECONDS
        while self._active() == window and time.monotonic() < deadline:
            events = [self.connection.next_event() for _ in range(self.connection.pending_events())]
            if any(e.type == X.ClientMessage and e.data[1][1] == self._pings for e in events):
                break
            select.select([self.connection], [], [], 0.05)
        self._root.change_attributes(event_mask=X.NoEventMask)
        self.connection.flush()
        return time.monotonic() < deadline

    def _active(self) -> int:
        return int(next(iter(self._property(self._root.id, "_NET_ACTIVE_WINDOW")), 0))

    def _is_a(self, window: int, *kinds: str) -> bool:
        given = self._property(window, "_NET_WM_WINDOW_TYPE")
        return any(self._atom(f"_NET_WM_WINDOW_TYPE_{kind}") in given for kind in kinds)

    def _window(self, window: int) -> Any:
        return self.connection.create_resource_object("window", window)

    def _property(self, window: int, name: str) -> Any:
        with suppress(error.BadWindow):  # It has just closed.
            found = self._window(window).get_property(self._atom(name), X.AnyPropertyType, 0, 500)
            return found.value if found else ()
        return ()

    def _message(self, window: int, kind: str, *data: int) -> Any:
        padded = [*data, 0, 0, 0, 0][:5]
        return ClientMessage(window=window, client_type=self._atom(kind), data=(32, padded))

    def _ask(self, window: int, kind: str, *data: int) -> None:
        mask = X.SubstructureRedirectMask | X.SubstructureNotifyMask
        self._root.send_event(self._message(window, kind, *data), event_mask=mask)
