"""The desktop as text: its windows, and then what the active one shows."""

from cachetools import LRUCache

from actors.computer.messages import Outline
from actors.computer.x11.display import Display, Window
from actors.computer.x11.tree import CONTROLS, PASSWORD, Element, State, Tree
from harness.errors import Refusal
from harness.quoting import clip

_MOST_REFS = 50_000
_MOST_CHARACTERS = 1_000_000
_TOLD = (State.CHECKED, State.SELECTED, State.EXPANDED, State.FOCUSED)


class Outliner:
    def __init__(self, display: Display, tree: Tree) -> None:
        self.next_ref = 1
        self.windows: list[Window] = []
        self.has_controls = self.shows_menu = self._is_busy = False
        self._display = display
        self._tree = tree
        self._refs = LRUCache[object, int](_MOST_REFS)
        self._shown: dict[int, Window | Element] = {}

    def read(self) -> Outline:
        self._shown, self.windows = {}, self._display.windows()
        lines = [self._of_window(each) for each in self.windows] or ["No window is open."]
        active = next((each for each in self.windows if each.is_active), None)
        elements = self._tree.read(active.pid) if active else []
        lines += filter(None, map(self._of_element, elements))
        self.has_controls = bool(elements)
        self._is_busy = bool(active) and self._tree.bus.went_unanswered
        self.shows_menu = any(e.floats and CONTROLS.get(e.role) == "menuitem" for e in elements)
        if self._is_busy:
            lines.append("(The active window is busy, and some of it is missing here.)")
        elif active and not elements:
            lines.append("(The active window does not tell what it shows. Take a screenshot.)")
        return Outline("\n".join(lines)[:_MOST_CHARACTERS], self.next_ref)

    def find(self, ref: int) -> Window | Element:
        """Among what the last reading showed."""
        if ref not in self._shown and self._is_busy:
            raise Refusal("busy", "The active window is busy, so nothing was done. Try again.")
        if ref not in self._shown:
            why = f"Ref {ref} is gone, or is not in the active window. Call computer_observe."
            raise Refusal("stale-ref", why)
        return self._shown[ref]

    def _ref(self, identity: object, thing: Window | Element) -> int:
        if (ref := self._refs.get(identity)) is None:
            ref = self._refs[identity] = self.next_ref
            self.next_ref += 1
        self._shown[ref] = thing
        return ref

    def _of_window(self, window: Window) -> str:
        ref = self._ref((window.id, window.pid), window)
        return f"[{ref} window{' active' * window.is_active}: {_line(window.title)}]"

    def _of_element(self, element: Element) -> str:
        more = " (and more: take a screenshot)" * element.is_cut
        if element.role not in CONTROLS:
            return f"{_line(element.name, 2000)}{more}".strip()
        if CONTROLS[element.role] in ("cell", "icon") and not element.name:
            return ""
        identity = (element.place, element.name) if element.place else element.node
        words = [CONTROLS[element.role], *(s.name.lower() for s in _TOLD if element.has(s))]
        words += ["disabled"] * (not element.has(State.SENSITIVE))
        name = f": {_line(element.name)}" if element.name else ""
        value = "(hidden)" if element.role == PASSWORD else element.value
        shown = f" = {value}" if value else ""
        return f"[{self._ref(identity, element)} {' '.join(words)}{name}{shown}]{more}"


def _line(text: str, limit: int = 200) -> str:
    return clip(" ".join(text.split()), limit)
