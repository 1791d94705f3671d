from typing import Annotated, Literal

from msgspec import Meta, Struct

from harness.devices.records import Gesture
from harness.ids import BotId

DEFAULT_PROFILE = "default"


class BrowserAccess(Struct, frozen=True):
    bot_id: BotId
    enabled: bool = False
    private_hosts: tuple[str, ...] = ()
    profile: str = DEFAULT_PROFILE
    paused: bool = False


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
    """`program` is null if no browser is installed. If `awaited`, Resume will wake the bot."""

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
