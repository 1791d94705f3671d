from typing import Annotated, Literal

from msgspec import Meta, Struct

from harness.devices.records import DeviceAccess, Gesture
from harness.ids import BotId

DEFAULT_PROFILE = "default"


ShareMode = Literal["read", "control", "profile"]  # One tab, in two ways, or all of them.
ShareEnding = Literal["navigated", "closed", "returned", "withdrawn", "disconnected", "failed"]


class BrowserShare(Struct, frozen=True):
    """What a daily browser shares with a bot, which uses it in place of its profile."""

    extension_id: str
    mode: ShareMode


class BrowserAccess(DeviceAccess, frozen=True):
    private_hosts: tuple[str, ...] = ()
    profile: str = DEFAULT_PROFILE
    shared: BrowserShare | None = None


class BrowserExtension(Struct, frozen=True):
    """A daily browser that is paired, with the bot that it shares something with."""

    extension_id: str
    name: str
    paired_at: float
    bot_id: BotId | None
    mode: ShareMode | None
    connected: bool = False


class BrowserExtensionList(Struct, frozen=True):
    extensions: list[BrowserExtension]


class BrowserPairing(Struct, frozen=True):
    code: str
    expires_in: int


class ExtensionArchive(Struct, frozen=True):
    zip: str  # In Base64.


class BrowserDialog(Struct, frozen=True):
    """It blocks its page until it is answered."""

    kind: str  # `alert`, `confirm` or `prompt`.
    message: str


class BrowserTab(Struct, frozen=True):
    tab_id: int
    url: str
    title: str
    current: bool
    dialog: BrowserDialog | None = None


class BrowserStatus(Struct, frozen=True):
    """If `awaited`, Resume will wake the bot.

    `program` is null if no browser is installed. For a profile on a Machine, it names that.
    """

    access: BrowserAccess
    program: str | None
    running: bool
    tabs: list[BrowserTab]
    awaited: bool
    sign_in: str | None  # The page at which the bot has asked the Human to sign in.


class BrowserProfile(Struct, frozen=True):
    name: str
    bot_ids: list[BotId]
    running: bool


class BrowserProfileList(Struct, frozen=True):
    profiles: list[BrowserProfile]


class BrowserFrame(Struct, frozen=True):
    """What a watched tab shows: a JPEG in Base64, of a page of `width` by `height` CSS pixels."""

    bot_id: BotId
    tab_id: int
    jpeg: str
    width: int
    height: int


class BrowserOption(Struct, frozen=True):
    label: str
    selected: bool
    disabled: bool


class BrowserFocus(Struct, frozen=True):
    """What input came to that no frame shows: the kind of `field` that now has the focus, if that
    may have moved, the `options` of a select that was opened, and why a page was `blocked`."""

    field: Literal["none", "text", "password"] | None = None
    options: list[BrowserOption] | None = None
    blocked: str | None = None


_Side = Annotated[int, Meta(ge=200, le=2000)]


class NavigateInput(Struct, frozen=True, tag="navigate"):
    """Opens a tab if the bot has none."""

    url: str
    new_tab: bool = False


class TabInput(Struct, frozen=True, tag="tab"):
    action: Literal["back", "forward", "reload", "select", "close"]


class DialogInput(Struct, frozen=True, tag="dialog"):
    accept: bool
    text: Annotated[str, Meta(max_length=100_000)] = ""


class ChooseInput(Struct, frozen=True, tag="choose"):
    """One of the `options` of the select that has the focus."""

    index: Annotated[int, Meta(ge=0, le=100_000)]


class SizeInput(Struct, frozen=True, tag="size"):
    """Lays the page out for the Human's window, until Resume."""

    width: _Side
    height: _Side


BrowserInput = Gesture | ChooseInput | NavigateInput | TabInput | DialogInput | SizeInput
