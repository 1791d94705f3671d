"""What a platform's adapter does. It holds no policy, and never retries or stores.

Another package adds a platform with a subclass in the entry point group `botharness.providers`.
The text of a `Fault` is shown to people, so it says what to do and holds no secret.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol

from harness.attachments.records import Attachment
from harness.providers.wire import (
    Backlog,
    Button,
    CommandHelp,
    Event,
    Identity,
    Incoming,
    Moved,
    Pairing,
    Platform,
    Recall,
    RemoteFile,
    Route,
)

if TYPE_CHECKING:
    import httpx2


class Fault(Exception):
    """A call failed. For a send, this class itself means that it may have taken effect."""


class NotNow(Fault):
    """It provably had no effect, and may work later: no connection was made, or a rate limit."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class HasMoved(NotNow):
    """The conversation has a new id, of which no event has told."""

    def __init__(self, move: Moved) -> None:
        super().__init__("The conversation has a new id.")
        self.move = move


class Rejected(Fault):
    """The platform refused it for good."""


class Unauthorized(Fault):
    """The account cannot work until the Human acts. The call had no effect."""


class Port(Protocol):
    """The Host, as a connection sees it."""

    def online(self, *, resumed: bool = False) -> None:
        """Events can arrive from now on. Unless none was missed, the Host reads the history."""

    async def accept(self, *events: Event) -> None:
        """Returns once they are on disk. Only then may they be acknowledged."""

    def own_chats(self) -> Sequence[str]:
        """The ids of the Human's own conversations, whose events may overtake others."""

    async def keep(self) -> None:
        """Returns once the adapter's `kept` is on disk, as private as its credentials."""

    async def retry_sends(self) -> None:
        """What held the account's sends back has ended."""


@dataclass(frozen=True, repr=False)
class Paired:
    credentials: Mapping[str, str]
    base_url: str
    sender_id: str  # Of the person who scanned the code.


@dataclass(frozen=True)
class Upload:
    attachment: Attachment
    path: Path


class Adapter(ABC):
    """One lives as long as its account's credentials stay the same, across reconnections."""

    platform: ClassVar[Platform]
    has_lanes: ClassVar[bool] = False  # Whether the Human's events overtake others: see `Lanes`.
    identity: Identity  # Set from `identify`, before any other method is called.

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: "httpx2.AsyncClient"
    ) -> None:
        self.credentials = credentials
        self.base_url = base_url
        self.http = http
        self.kept: dict[str, str] = {}  # As at the last `Port.keep` with these credentials.

    @classmethod
    def platform_for(cls, bot_name: str) -> Platform:
        """`platform`, with that bot's name wherever its set-up takes one."""
        return cls.platform

    @classmethod
    async def pair(
        cls, base_url: str, http: "httpx2.AsyncClient", ticket: str | None, code: str | None
    ) -> Pairing | Paired:
        """For a platform that `pairs`. Begin, or with a `ticket` wait a while for the next step."""
        raise NotImplementedError

    @abstractmethod
    async def identify(self) -> Identity:
        """Try every credential, without disturbing a live connection."""

    @abstractmethod
    async def listen(self, port: Port) -> None:
        """Hold one connection, with its keep-alive. Return, or raise a Fault, once it is lost."""

    def render(self, markdown: str) -> list[str]:
        """The platform's own markup, in parts that each fit a message and ping nobody."""
        raise NotImplementedError

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        """Send one part or one file, and return its id. `key` is at most 25 letters and digits."""
        raise NotImplementedError

    async def fetch(self, route: Route) -> Incoming | Recall:
        """The message `route.reply_to` as it is now. Needed where there are no edit events."""
        raise NotImplementedError

    async def history(self, route: Route, since: float, until: float, limit: int) -> Backlog:
        """The newest `limit` messages between two times, oldest first: the thread's, if any.

        One that cannot be read is `Unplaced`, so that the Human hears of it.
        """
        raise NotImplementedError

    def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        """An async generator. A credential goes only to the platform's own hosts."""
        raise NotImplementedError

    # The rest is optional. The Host calls each only if the capability that it names is set.

    async def show_typing(self, route: Route) -> None:
        """`typing_seconds`. It is called again that often, while the bot works on `reply_to`."""
        raise NotImplementedError

    async def hide_typing(self, route: Route) -> None:  # noqa: B027
        """`typing_seconds`. Needed only where the sign does not go by itself."""

    async def edit(self, route: Route, message_id: str, content: str) -> None:
        """`edit_seconds`. Replace an own message with a part. The same part again is no fault."""
        raise NotImplementedError

    async def delete(self, route: Route, message_id: str) -> None:
        """`edit_seconds`. Remove an own message, whose answer came to nothing."""
        raise NotImplementedError

    async def send_buttons(
        self, route: Route, key: str, content: str, buttons: Sequence[Button]
    ) -> str:
        """`buttons`. As `send`, with up to ten buttons below the part."""
        raise NotImplementedError

    async def remove_buttons(self, route: Route, message_id: str, content: str) -> None:
        """`buttons`. `content` is the part that they were sent with, which stays."""
        raise NotImplementedError

    async def register(self, commands: Sequence[CommandHelp]) -> None:
        """`commands`. Have the platform offer these to whoever types a slash."""
        raise NotImplementedError
