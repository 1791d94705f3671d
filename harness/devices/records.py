from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from harness.ids import BotId, SessionId
from harness.store.fact import Fact


class Device(NamedTuple):
    """Something that a bot operates, and that the Human can watch and take over.

    Its name starts those of its tools, and its errors' codes.
    """

    name: str
    changed: Callable[[BotId], Fact]

    @property
    def off(self) -> tuple[str, str]:
        remedy = f"The Human can run `botharness {self.name} on BOT`."
        return f"{self.name}-off", f"{self.name.title()} Access is off. {remedy}"

    @property
    def paused(self) -> tuple[str, str]:
        return (
            f"{self.name}-paused",
            f"The Human has paused your {self.name}. Do not retry or wait: end your turn, and "
            "their Resume will wake you.",
        )

    @property
    def stopped(self) -> tuple[str, str]:
        return f"{self.name}-stopped", f"The Human stopped the {self.name} or changed its settings."


class DeviceAccess(Struct, frozen=True):
    bot_id: BotId
    enabled: bool = False
    paused: bool = False


class DeviceAuditEntry(Struct, frozen=True):
    """`session_id` is null for the Human. `outcome` is `ok`, an error's code or null."""

    entry_id: int
    bot_id: BotId
    session_id: SessionId | None
    at: float
    action: str
    detail: str
    url: str
    outcome: str | None


class DeviceAuditPage(Struct, frozen=True):
    entries: list[DeviceAuditEntry]
    cursor: str | None


_Pixels = Annotated[float, Meta(ge=-100_000, le=100_000)]


class MouseInput(Struct, frozen=True, tag="mouse"):
    """In a frame's pixels. `button` is by default the left, or for `move` none is held."""

    action: Literal["down", "up", "move"]
    x: _Pixels
    y: _Pixels
    button: Literal["left", "right"] | None = None
    clicks: Annotated[int, Meta(ge=1, le=3)] = 1


class WheelInput(Struct, frozen=True, tag="wheel"):
    x: _Pixels
    y: _Pixels
    dx: _Pixels = 0
    dy: _Pixels = 0


class KeyInput(Struct, frozen=True, tag="key"):
    """A press and a release, such as `a`, `Enter` or `Control+a`."""

    key: Annotated[str, Meta(max_length=60)]


class TextInput(Struct, frozen=True, tag="text"):
    """Pasted or composed text."""

    text: Annotated[str, Meta(max_length=100_000)]


Gesture = MouseInput | WheelInput | KeyInput | TextInput
