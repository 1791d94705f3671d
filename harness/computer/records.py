from msgspec import Struct

from harness.ids import BotId

SANDBOX, SCREEN = "sandbox", "screen"


class ComputerAccess(Struct, frozen=True):
    """`target` is `sandbox` for a virtual desktop, or `screen` for the Human's own."""

    bot_id: BotId
    enabled: bool = False
    target: str = SANDBOX
    paused: bool = False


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
