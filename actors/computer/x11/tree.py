"""What a program shows, from its accessibility tree. The numbers are those of AT-SPI 2."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from actors.computer.x11.bus import Bus, Node, Question, calling, process_of, reading

MOST_NODES = 3000
MOST_CHILDREN = 1000
MOST_CHARACTERS = 20_000  # Of one field.

_REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
_MOST_DEPTH = 100
_TAG = re.compile(r"</?[a-z][^<>]*>")

# Those that get a ref, as an outline names them.
CONTROLS = {
    6: "canvas", 7: "checkbox", 8: "checkbox", 10: "header", 11: "combobox", 26: "icon",
    32: "item", 33: "menu", 35: "menuitem", 37: "tab", 40: "password", 43: "button", 44: "radio",
    45: "radio", 51: "slider", 52: "number", 56: "cell", 57: "header", 60: "terminal", 61: "text",
    62: "toggle", 73: "paragraph", 79: "text", 88: "link", 91: "item", 129: "button",
}  # fmt: skip
PASSWORD = 40
_MENU, _MENU_BAR, _SLIDER = 33, 34, 51
_WINDOWS = {2, 16, 19, 23}  # Unlike a menu or a tooltip, only the active one of these is read.
_WITH_POPUP = {11, 33, 41}
_WITH_TEXT = {52, 60, 61, 73, 79}
_LABELS = {2, 27, 29, 42, 54, 64, 83, 116}
_LEAVES = {7, 8, 27, 29, 40, 44, 45, 48, 50, 51, 52, 60}
_LISTS = {31, 55, 65, 66, 98}  # A spreadsheet has a billion children, so these are counted first.


class State(IntEnum):
    ACTIVE = 1
    CHECKED = 4
    EDITABLE = 7
    EXPANDED = 10
    FOCUSED = 12
    SELECTED = 23
    SENSITIVE = 24
    SHOWING = 25


@dataclass
class Element:
    node: Node
    role: int
    states: int
    name: str = ""
    value: str = ""
    children: list[Node] = field(default_factory=list)
    is_cut: bool = False
    floats: bool = False  # It may be in a pop-up, and not in the active window itself.
    place: tuple[Node, int] | None = None  # In a list. Qt makes new objects for those as it likes.

    def has(self, state: State) -> bool:
        return bool(self.states >> state & 1)


class Tree:
    def __init__(self) -> None:
        self.bus = Bus()
        self.bus.one(_children(_REGISTRY))  # That starts the registry.
        self._roles: dict[Node, int] = {}
        self._programs: dict[int | None, list[Node]] = {}
        self._asked: dict[Question, None] = {}
        self._answers: dict[Question, object] = {}

    def read(self, pid: int | None) -> list[Element]:
        """In reading order. All that the last reading asked is first asked again in one batch."""
        self.bus.went_unanswered = False
        programs = self._programs_of(pid)
        again = [each for each in self._asked if any(each.node[0] == p[0] for p in programs)]
        self._answers, self._asked = self.bus.ask(filter(_is_harmless, again)), {}
        tops = [top for each in self._get(list(map(_children, programs))) for top in each or ()]
        found = self._describe(tops)
        if any(each.has(State.ACTIVE) for each in found.values()):
            found = {
                n: e for n, e in found.items() if e.has(State.ACTIVE) or e.role not in _WINDOWS
            }
        level, seen = list(found.values()), set(tops)
        tops = list(found)
        for _ in range(_MOST_DEPTH):
            below: list[Node] = []
            for each in level:
                fresh = [node for node in each.children if node not in seen]
                each.is_cut |= len(seen) + len(fresh) > MOST_NODES
                each.children = fresh[: MOST_NODES - len(seen)]
                seen.update(each.children)
                below += each.children
            bars = {node for each in level if each.role == _MENU_BAR for node in each.children}
            lists = (each for each in level if each.role in _LISTS)
            places = {n: (e.node, index) for e in lists for index, n in enumerate(e.children)}
            if not (level := list(self._describe(below, bars).values())):
                break
            for each in level:
                each.place = places.get(each.node)
            found |= {each.node: each for each in level}
        self._roles = {node: role for node, role in self._roles.items() if node in seen}
        for top in tops:
            found[top].floats = not found[top].has(State.ACTIVE)
        return list(_in_order(tops, found))

    def middle(self, node: Node) -> tuple[int, int] | None:
        box = self.bus.one(calling(node, "Component", "GetExtents", "u", 0))
        return (box[0] + box[2] // 2, box[1] + box[3] // 2) if box and min(box[2:]) > 0 else None

    def _programs_of(self, pid: int | None) -> list[Node]:
        if pid not in self._programs:
            every = self.bus.one(_children(_REGISTRY)) or []
            pids = self.bus.ask(process_of(name) for name, _ in every)
            if own := [each for each in every if pids[process_of(each[0])] == pid]:
                self._programs = {pid: own}
        return self._programs.get(pid, [])

    def _get(self, questions: list[Question]) -> list[Any]:
        missing = [each for each in questions if each not in self._answers]
        if missing and not self.bus.went_unanswered:
            self._answers |= self.bus.ask(missing)
        self._asked |= dict.fromkeys(questions)
        return [self._answers.get(each) for each in questions]

    def _describe(self, nodes: list[Node], in_bars: set[Node] | None = None) -> dict[Node, Element]:
        """Those that are showing."""
        answers = self._get([calling(node, "Accessible", "GetState") for node in nodes])
        states = {n: s[0] for n, s in zip(nodes, answers, strict=True) if s and _is_shown(s[0])}
        # A field can turn into one for a password, so its role is asked each time.
        unknown = [n for n in states if self._roles.get(n, PASSWORD) in (PASSWORD, *_WITH_TEXT)]
        roles = self._get([calling(node, "Accessible", "GetRole") for node in unknown])
        self._roles |= {node: role or 0 for node, role in zip(unknown, roles, strict=True)}
        found = [Element(node, self._roles[node], state) for node, state in states.items()]
        self._name([each for each in found if each.role in CONTROLS or each.role in _LABELS])
        self._fill(found)
        self._unfold([each for each in found if _may_hold(each, each.node in (in_bars or ()))])
        return {each.node: each for each in found}

    def _name(self, elements: list[Element]) -> None:
        for what in ("Name", "Description"):  # The second is the tooltip of a button with an icon.
            names = self._get([reading(each.node, "Accessible", what) for each in elements])
            for each, name in zip(elements, names, strict=True):
                each.name = _TAG.sub(" ", name or "") if what == "Description" else name or ""
            elements = [each for each in elements if not each.name and each.role in CONTROLS]

    def _fill(self, elements: list[Element]) -> None:
        fields = [each for each in elements if each.role in _WITH_TEXT]
        sizes = self._get([reading(each.node, "Text", "CharacterCount") for each in fields])
        filled = [(each, size) for each, size in zip(fields, sizes, strict=True) if size]
        texts = self._get(
            [
                calling(e.node, "Text", "GetText", "ii", 0, min(n, MOST_CHARACTERS))
                for e, n in filled
            ]
        )
        for (each, size), text in zip(filled, texts, strict=True):
            each.value, each.is_cut = text or "", size > MOST_CHARACTERS
        sliders = [each for each in elements if each.role == _SLIDER]
        values = self._get([reading(each.node, "Value", "CurrentValue") for each in sliders])
        for each, value in zip(sliders, values, strict=True):
            each.value = f"{value or 0:g}"

    def _unfold(self, elements: list[Element]) -> None:
        lists = [each for each in elements if each.role in _LISTS]
        counts = self._get([reading(each.node, "Accessible", "ChildCount") for each in lists])
        for each, count in zip(lists, counts, strict=True):
            each.is_cut = (count or 0) > MOST_CHILDREN
        elements = [each for each in elements if not each.is_cut]
        below = self._get([_children(each.node) for each in elements])
        for each, children in zip(elements, below, strict=True):
            each.children = children or []
        for each in lists:  # It may have grown by then.
            self._asked.pop(_children(each.node), None)


def _children(node: Node) -> Question:
    return calling(node, "Accessible", "GetChildren")


def _is_shown(states: int) -> bool:
    return bool(states >> State.SHOWING & 1)


def _is_harmless(question: Question) -> bool:
    """To ask before knowing that it is still needed."""
    return question.method != "GetText"


def _may_hold(element: Element, is_in_bar: bool) -> bool:
    """Whether it can have children that are showing."""
    if is_in_bar and element.role == _MENU:
        return any(map(element.has, (State.SELECTED, State.EXPANDED, State.FOCUSED)))
    return element.role not in _LEAVES


def _in_order(
    nodes: list[Node], found: dict[Node, Element], floats: bool = False
) -> Iterator[Element]:
    for node in nodes:
        if each := found.pop(node, None):
            each.floats |= floats
            yield each
            yield from _in_order(each.children, found, each.floats or each.role in _WITH_POPUP)
