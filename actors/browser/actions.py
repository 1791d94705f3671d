"""What a bot can ask of a browser."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from harness.ids import SessionId


class Open(Struct, frozen=True):
    url: str
    new_tab: bool = False


class Observe(Struct, frozen=True):
    page: int = 1
    find: str = ""


class Click(Struct, frozen=True):
    ref: int
    how: Literal["single", "double", "right", "hover"] = "single"
    observe: bool = True  # If not, what it changed is told with the next result.


class Type(Struct, frozen=True):
    ref: int
    text: str
    submit: bool = False


class TypeSecret(Struct, frozen=True):
    ref: int
    value_for: Callable[[str], str]  # Given the origin of the field's document. It may refuse.
    submit: bool = False


class PressKey(Struct, frozen=True):
    key: str


class Select(Struct, frozen=True):
    ref: int
    options: list[str]


class Scroll(Struct, frozen=True):
    screens: float
    ref: int | None = None


class Wait(Struct, frozen=True):
    seconds: float
    text: str = ""
    gone: bool = False


class Screenshot(Struct, frozen=True):
    pass


class Upload(Struct, frozen=True):
    ref: int
    stage: Callable[[Path], Awaitable[list[Path]]]  # Copies the files into a folder of the host.


class Dialog(Struct, frozen=True):
    accept: bool
    text: str = ""


class Tabs(Struct, frozen=True):
    action: Literal["list", "select", "close", "back", "forward", "reload"]
    tab_id: int | None = None


PageAction = Click | Type | TypeSecret | PressKey | Select | Scroll | Upload
Action = PageAction | Open | Observe | Wait | Screenshot | Dialog | Tabs


@dataclass(frozen=True)
class Caller:
    session_id: SessionId  # Each Session has a current tab of its own.
    room: int  # The bytes of an outline that one result may hold.
    downloads: Path
