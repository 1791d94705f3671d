from typing import Annotated, Literal

from msgspec import Meta, Struct

from harness.ids import BotId, SessionId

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


class BrowserAuditEntry(Struct, frozen=True):
    """`session_id` is null for the Human. `outcome` is `ok`, an error's code or null."""

    entry_id: int
    bot_id: BotId
    session_id: SessionId | None
    at: float
    action: str
    detail: str
    url: str
    outcome: str | None


class BrowserAuditPage(Struct, frozen=True):
    entries: list[BrowserAuditEntry]
    cursor: str | None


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
_Pixels = Annotated[float, Meta(ge=-100_000, le=100_000)]


class MouseInput(Struct, frozen=True, tag="mouse"):
    """In the page's CSS pixels. `button` is by default the left, or for `move` none is held."""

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


_PageInput = MouseInput | WheelInput | KeyInput | TextInput | ChooseInput
BrowserInput = _PageInput | NavigateInput | TabInput | DialogInput | SizeInput
