from msgspec import Struct

from harness.devices.records import DeviceAccess
from harness.ids import BotId

SANDBOX, SCREEN = "sandbox", "screen"
ON_MACHINE = "machine:"  # And its name.


class ComputerAccess(DeviceAccess, frozen=True):
    """`target` is `sandbox` or `machine:NAME` for a virtual desktop, or else `screen`."""

    target: str = SANDBOX

    @property
    def machine(self) -> str | None:
        return self.target.removeprefix(ON_MACHINE) if self.target.startswith(ON_MACHINE) else None


class ComputerStatus(Struct, frozen=True):
    """If `awaited`, Resume will wake the bot."""

    access: ComputerAccess
    running: bool
    awaited: bool


class ComputerFrame(Struct, frozen=True):
    """What a watched desktop shows: a JPEG in Base64, of `width` by `height` pixels."""

    bot_id: BotId
    jpeg: str
    width: int
    height: int
