"""One action: do it, let the desktop settle, and say what it then shows."""

import os
import subprocess
import tempfile
import threading
import time
from math import copysign

from Xlib.error import ConnectionClosedError

from actors.computer import messages
from actors.computer.messages import Answer, Outline, Place
from actors.computer.x11 import files, pictures
from actors.computer.x11.display import LEFT, RIGHT, Display, Point, Window
from actors.computer.x11.keyboard import Keyboard
from actors.computer.x11.outliner import Outliner
from actors.computer.x11.tree import State, Tree
from harness.devices.records import Gesture, KeyInput, MouseInput, TextInput, WheelInput
from harness.errors import Refusal

_LOOK_SECONDS = 0.1
_REACT_SECONDS = 0.5  # For an action that has changed nothing yet.
_SETTLE_SECONDS = 3
_START_SECONDS = 20
_DRAG_STEPS = 10
_NOTCH_PIXELS = 50
_MOST_NOTCHES = 50
_ACCESSIBLE = {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1", "ACCESSIBILITY_ENABLED": "1"}


class Driver:
    def __init__(self) -> None:
        self._display = Display()
        self._keyboard = Keyboard(self._display)
        self._tree = Tree()
        self._outliner = Outliner(self._display, self._tree)
        self._cancelled = threading.Event()
        self._wheel = [0.0, 0.0]  # What the Human has scrolled that makes no notch yet.

    def perform(self, action: messages.Action, next_ref: int, cancelled: threading.Event) -> Answer:
        self._cancelled = cancelled
        self._outliner.next_ref = max(self._outliner.next_ref, next_ref)
        try:
            self._pause(0)
            answer = self._perform(action)
            self._display.connection.sync()
        except ConnectionClosedError:
            os._exit(1)
        return answer

    def _perform(self, action: messages.Action) -> Answer:
        match action:
            case messages.Observe():
                return Answer(outline=self._outliner.read())
            case messages.Screenshot():
                return Answer(picture=pictures.take())
            case messages.Wait():
                return self._wait(action)
            case messages.Start(command):
                return self._start(command)
            case messages.PutFile(name, data):
                return Answer(note=files.put(name, data))
            case messages.GetFile(name):
                return Answer(data=files.get(name))
            case messages.Steer(events):
                for event in events:
                    self._steer(event)
                return Answer()
        self._display.let_go()
        before = self._outliner.read()
        self._pause(0)
        self._act(action)
        return Answer(outline=self._settled(before))

    def _act(self, action: messages.Input) -> None:
        display = self._display
        match action:
            case messages.Click(at, how):
                display.move(self._point(at))
                if how != "hover":
                    display.click(RIGHT if how == "right" else LEFT, 2 if how == "double" else 1)
            case messages.Type(text, ref, submit):
                self._type(text, ref)
                if submit:
                    self._keyboard.press("Enter")
            case messages.PressKey(key):
                self._keyboard.press(key)
            case messages.Scroll(at, down, right):
                display.move(display.middle() if at is None else self._point(at))
                display.scroll(down, right)
            case messages.Drag(start, end):
                self._drag(self._point(start), self._point(end))
            case messages.Window(ref, what):
                if not isinstance(window := self._outliner.find(ref), Window):
                    raise Refusal("invalid-arguments", f"Ref {ref} is not a window.")
                getattr(display, what)(window.id)

    def _point(self, place: Place) -> Point:
        if isinstance(place, tuple):
            if not self._display.shows(point := self._display.on_screen(*place)):
                raise Refusal("invalid-arguments", "That point is outside the screenshot.")
            return point
        if isinstance(found := self._outliner.find(place), Window):
            if not found.is_active:
                raise Refusal("covered", "Focus that window first, with computer_window.")
            return self._display.middle(found.id)
        if not found.has(State.SENSITIVE):
            raise Refusal("disabled", f"Ref {place} is disabled.")
        if (middle := self._tree.middle(found.node)) is None or not self._display.shows(middle):
            raise Refusal("covered", f"Ref {place} is out of view. Scroll, or maximize its window.")
        if not found.floats and self._display.is_covered(middle):
            why = f"A menu or another window covers ref {place}, so nothing was done."
            raise Refusal("covered", f"{why} Escape closes a menu.")
        return middle

    def _type(self, text: str, ref: int | None) -> None:
        if ref is not None:
            if isinstance(field := self._outliner.find(ref), Window) or not field.has(
                State.EDITABLE
            ):
                raise Refusal(
                    "not-editable", f"Ref {ref} is no text field. Click, then type with no ref."
                )
            if self._outliner.shows_menu and self._display.has_menu():
                raise Refusal("covered", "A menu is open, and would take the keys. Press Escape.")
            if not field.has(State.FOCUSED):
                self._display.move(self._point(ref))
                self._display.click(LEFT)
                self._await_focus(ref)
            self._keyboard.press("Control+a")
            if not text:
                self._keyboard.press("Backspace")
        self._keyboard.type(text, lambda: self._pause(0))

    def _await_focus(self, ref: int) -> None:
        """Or the text, which may be a password, would go to whatever else has the focus."""
        self._display.catch_up()
        deadline = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < deadline:
            self._outliner.read()
            if not isinstance(field := self._outliner.find(ref), Window) and field.has(
                State.FOCUSED
            ):
                return
            self._pause(_LOOK_SECONDS)
        raise Refusal("covered", f"Ref {ref} did not take the focus, so nothing was typed.")

    def _drag(self, start: Point, end: Point) -> None:
        self._display.move(start)
        self._display.button(LEFT, down=True)
        for step in range(1, _DRAG_STEPS + 1):  # A program takes a jump for no drag.
            x, y = (a + (b - a) * step // _DRAG_STEPS for a, b in zip(start, end, strict=True))
            self._display.move((x, y))
            self._display.connection.sync()
            time.sleep(0.02)
        self._display.button(LEFT, down=False)

    def _settled(self, before: Outline) -> Outline:
        self._display.catch_up()
        began, last = time.monotonic(), self._outliner.read()
        while (waited := time.monotonic() - began) < _SETTLE_SECONDS:
            self._pause(_LOOK_SECONDS)
            if (now := self._outliner.read()) == last and (
                now != before or waited > _REACT_SECONDS
            ):
                break
            last = now
        return last

    def _wait(self, wait: messages.Wait) -> Answer:
        deadline, wanted = time.monotonic() + wait.seconds, wait.text.casefold()
        if not wanted:
            self._pause(wait.seconds)
        while (wanted in (now := self._outliner.read()).text.casefold()) == wait.gone and wanted:
            if time.monotonic() >= deadline:
                return Answer(
                    outline=now, note=f"The text is {'still' if wait.gone else 'not'} there."
                )
            self._pause(2 * _LOOK_SECONDS)
        return Answer(outline=now)

    def _start(self, command: str) -> Answer:
        """Until it has a window, or has ended."""
        before, deadline = self._outliner.read(), time.monotonic() + _START_SECONDS
        known = {each.id for each in self._outliner.windows}
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(
                ["/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=os.environ["HOME"],
                env=os.environ | _ACCESSIBLE,
                start_new_session=True,
            )
            threading.Thread(target=process.wait, daemon=True).start()
            while known.issuperset(each.id for each in self._display.windows()):
                if (status := process.returncode) is not None:
                    size = os.fstat(output.fileno()).st_size
                    said = os.pread(output.fileno(), 1500, max(0, size - 1500))
                    note = f"It ended with status {status}. {said.decode(errors='replace')}"
                    return Answer(outline=self._settled(before), note=note.strip())
                if time.monotonic() > deadline:
                    return Answer(outline=self._outliner.read(), note="It has no window yet.")
                self._pause(_LOOK_SECONDS)
        deadline = time.monotonic() + _SETTLE_SECONDS
        while True:  # A program joins the accessibility bus in its own time.
            now = self._settled(before)
            is_new = any(each.is_active and each.id not in known for each in self._outliner.windows)
            if (is_new and self._outliner.has_controls) or time.monotonic() > deadline:
                return Answer(outline=now)

    def _steer(self, event: Gesture) -> None:
        display = self._display
        match event:
            case MouseInput(action, x, y, button):
                display.move(display.on_screen(x, y))
                if action != "move":
                    display.button(RIGHT if button == "right" else LEFT, down=action == "down")
            case WheelInput(x, y, dx, dy):
                display.move(display.on_screen(x, y))
                totals = [self._wheel[0] + dy, self._wheel[1] + dx]
                self._wheel = [copysign(abs(each) % _NOTCH_PIXELS, each) for each in totals]
                notches = (int(each / _NOTCH_PIXELS) for each in totals)
                display.scroll(*(max(-_MOST_NOTCHES, min(each, _MOST_NOTCHES)) for each in notches))
            case KeyInput(key):
                self._keyboard.press(key)
            case TextInput(text):
                self._keyboard.type(text, lambda: self._pause(0))

    def _pause(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise Refusal("cancelled", "The action was cut short.")
