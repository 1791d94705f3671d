"""What the host and a desktop's driver say to each other: a line of JSON each.

The driver begins with the answer numbered 0, once its desktop is ready. Programs on the desktop
can tamper with it, so the host checks the type and size of all that it says.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from harness.devices.records import Gesture

MAX_FILE_BYTES = 20_000_000
MAX_LINE_BYTES = 30_000_000

Place = int | tuple[int, int]  # A ref, or a point in a screenshot's pixels.
_Natural = Annotated[int, Meta(ge=0, le=2**52)]


class Observe(Struct, frozen=True, tag=True):
    pass


class Screenshot(Struct, frozen=True, tag=True):
    pass


class Click(Struct, frozen=True, tag=True):
    at: Place
    how: Literal["single", "double", "right", "hover"]


class Type(Struct, frozen=True, tag=True):
    text: str
    ref: int | None
    submit: bool


class PressKey(Struct, frozen=True, tag=True):
    key: str


class Scroll(Struct, frozen=True, tag=True):
    at: Place | None
    down: int
    right: int


class Drag(Struct, frozen=True, tag=True):
    start: Place
    end: Place


class Window(Struct, frozen=True, tag=True):
    ref: int
    action: Literal["focus", "maximize", "close"]


class Start(Struct, frozen=True, tag=True):
    command: str


class Wait(Struct, frozen=True, tag=True):
    text: str
    gone: bool
    seconds: float


class PutFile(Struct, frozen=True, tag=True):
    name: str
    data: bytes


class GetFile(Struct, frozen=True, tag=True):
    name: str


class Steer(Struct, frozen=True, tag=True):
    """The Human's input."""

    events: tuple[Gesture, ...]


class Frame(Struct, frozen=True, tag=True):
    """For the viewer. It is answered beside the others, and has no picture if that is the same."""

    unless: int | None  # The checksum of the last one.


class Cancel(Struct, frozen=True, tag=True):
    """Ends the action with this number, between two keys. It gets no answer."""


Input = Click | Type | PressKey | Scroll | Drag | Window
Action = Input | Observe | Screenshot | Start | Wait | PutFile | GetFile | Steer


class Request(Struct, frozen=True):
    number: int
    wish: Action | Frame | Cancel
    next_ref: int = 1  # No ref is given twice, not even by another run of the driver.


class Picture(Struct, frozen=True):
    jpeg: Annotated[bytes, Meta(max_length=3_000_000)]
    width: Annotated[int, Meta(ge=1, le=2000)]
    height: Annotated[int, Meta(ge=1, le=2000)]
    checksum: int


class Outline(Struct, frozen=True):
    text: Annotated[str, Meta(max_length=2_000_000)]
    next_ref: _Natural


class Failure(Struct, frozen=True):
    code: Annotated[str, Meta(pattern=r"^[a-z-]{1,40}\Z")]
    message: Annotated[str, Meta(max_length=2000)]


class Answer(Struct, omit_defaults=True):
    number: int = 0
    failure: Failure | None = None
    outline: Outline | None = None
    picture: Picture | None = None
    data: bytes = b""
    note: Annotated[str, Meta(max_length=2000)] = ""
