"""What every fake platform offers, so that one suite can run over all adapters.

A fake is served on loopback by Quart: its `routes` adds the platform's own HTTP and WebSocket
endpoints. It is as strict as the real service, and notes what it had to refuse in `complaints`.
"""

import time
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from quart_trio import QuartTrio

from actors.kernel.pulse import Pulse
from tests.kit.waiting import patiently


@dataclass
class Said:
    """A message by somebody on the platform."""

    conversation_id: str
    message_id: str
    sender_id: str
    thread_id: str | None = None


@dataclass
class Posted:
    """A message that the bot has sent."""

    conversation_id: str
    message_id: str
    text: str  # As the platform would show it, in its own markup.
    thread_id: str | None = None
    reply_to: str | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    pings_everyone: bool = False
    buttons: dict[str, str] = field(default_factory=dict)  # Their values, by label.
    earlier: list[str] = field(default_factory=list)  # Its texts before each edit.
    deleted: bool = False


class FakePlatform:
    name: str  # The platform's.
    credentials: dict[str, str]
    dm: str  # The ids of a DM with the bot, and of a group that it is in.
    group: str
    private = ()  # What else it has given out that must be kept as a credential is.
    # What the real service does.
    edit_events = True
    recall_events = True
    idempotent = False  # A repeated send with the same key makes no second message.
    reconcilable = False  # A send can be found again by its key, in the history or as an echo.
    recovers_gaps = True  # What was said while no connection worked arrives later, by any means.
    typing_ends = False  # The sign is the bot's to remove, and does not go by itself.

    def __init__(self):
        self.base_url = None
        self.posted = []
        self.typing = set()  # Where the bot has been seen to type: see `typing_ends`.
        self.commands = set()  # The names that the platform offers.
        self.complaints = []
        self.connections = 0  # Open now: sockets, or long polls.
        self.revoked = False  # From then on every credential is refused.
        self.changed = Pulse()  # Fire it whenever any of these, or an acknowledgement, changes.
        # What happens to the next sends of a message, one entry for each. See `gate`.
        self.mishaps = deque()
        self.held = 0
        self.release = trio.Event()

    def routes(self, app):
        raise NotImplementedError

    async def say(
        self, conversation_id, text, *, mention=False, bot=False, thread=None, files=None
    ):
        """Somebody writes; with `bot`, another bot. Returns a `Said`, without waiting for an ack.

        `thread` is the `Said` in whose thread it goes, and `files` maps names to bytes.
        """
        raise NotImplementedError

    async def reply(self, to, text):
        """Somebody answers a `Said` or a `Posted`, and mentions the bot in a group."""
        raise NotImplementedError

    async def edit(self, said, text):
        """Each edit is later than the last. Without `edit_events`, only a fetch shows it."""
        raise NotImplementedError

    def spoil(self, said):
        """From now on, the history gives it in a shape that cannot be read."""
        raise NotImplementedError

    async def recall(self, said):
        raise NotImplementedError

    async def redeliver(self, said):
        """Deliver the message again as it was first written, whatever has happened to it since."""
        raise NotImplementedError

    async def react(self, to, *, taken_back=False):
        """Somebody puts a thumbs-up on a `Said` or a `Posted`."""
        raise NotImplementedError

    async def garble(self):
        """Deliver a message of which neither the conversation nor the id can be read."""
        raise NotImplementedError

    async def command(self, conversation_id, text):
        """Somebody picks a command from the platform's menu."""
        await self.say(conversation_id, text, mention=conversation_id != self.dm)

    async def click(self, posted, value, *, stranger=False):
        """On a button that a `Posted` has or had."""
        raise NotImplementedError

    def find_posted(self, message_id):
        alive = (each for each in self.posted if not each.deleted)
        return next((each for each in alive if each.message_id == str(message_id)), None)

    def revise(self, posted, text):
        if text != posted.text:
            posted.earlier.append(posted.text)
        posted.text = text
        self.changed.fire()

    def unacknowledged(self):
        """How many events the client has yet to take. Where there are no acks: to be sent."""
        raise NotImplementedError

    async def drop(self):
        """Cut every connection."""
        raise NotImplementedError

    async def go_silent(self):
        """The connections that are open now stay open, and never deliver or answer again."""
        raise NotImplementedError

    async def gate(self, post, *, refused, limited, broken):
        """Every send of a message goes through here.

        `post()` makes the message, unless its key has made one already, and returns the response.
        The others are the platform's responses for a definitive refusal, for a rate limit with the
        shortest wait that it can express, and for a server error.
        """
        mishap = self.mishaps.popleft() if self.mishaps else None
        if mishap in ("refuse", "limit", "break-before"):
            response = {"refuse": refused, "limit": limited}.get(mishap, broken)
        else:
            response = None if mishap == "hold-before" else post()
        if mishap in ("hold-before", "hold-after"):
            self.held += 1
            self.changed.fire()
            await self.release.wait()
        self.changed.fire()
        return broken if mishap in ("break-after", "hold-before") else response

    async def until(self, condition):
        with patiently():
            await self.changed.until(condition)


@asynccontextmanager
async def open_fake(fake):
    app = QuartTrio(fake.name)
    fake.routes(app)

    @app.after_request
    async def dated(response):
        response.date = time.time()  # Which a test may move, unlike Hypercorn's clock.
        return response

    config = Config.from_mapping(
        bind=["127.0.0.1:0"], errorlog=None, graceful_timeout=0, include_date_header=False
    )
    async with trio.open_nursery() as nursery:
        (fake.base_url,) = await nursery.start(serve, app, config)
        yield fake
        nursery.cancel_scope.cancel()
    assert fake.complaints == []
