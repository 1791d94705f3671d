"""The client's public face: `connect`, and a typed method for each everyday call."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio
from msgspec import structs

from gateway.client.addresses import Address, Local, Remote
from gateway.client.background import open_background
from gateway.client.calls import Calls
from gateway.client.files import Files
from gateway.client.link import Route
from gateway.client.subscription import Subscription
from gateway.client.topics import ActivityEvent, ActivityTopic, ChannelEvent, ChannelTopic
from gateway.protocol import HostStatus, ModelList, ModelNamed, ModelTried, Waited
from harness.assignments.records import AssignmentPage, Scope
from harness.bots.records import Bot, BotPage
from harness.errors import require_at_most
from harness.home import Home
from harness.ids import mint
from harness.messaging.records import MAX_MESSAGE_CHARACTERS, Message, Sent, TimelinePage
from harness.models.records import Model
from harness.orchestration.records import CreatedBot

T = TypeVar("T")

_PAGE = 200


class Client:
    """Any number of tasks may share one. A bot's name works for its id, and for its DM."""

    def __init__(self, route: Route, calls: Calls) -> None:
        self._route = route
        self._calls = calls
        self.files = Files(route)

    async def call(self, method: str, result: type[T], /, **params: object) -> T:
        """Call any method, and decode its result as `result`; `object` gives plain JSON values."""
        return (await self._calls.make(method, params)).unwrap(result)

    async def status(self) -> HostStatus:
        return await self.call("host.status", HostStatus)

    async def models(self) -> list[Model]:
        return (await self.call("model.list", ModelList)).models

    async def add_model(self, model: Model, api_key: str | None = None) -> ModelNamed:
        """Add or replace. A model that came from `models` keeps its key unless given another."""
        params = structs.asdict(model)
        keep_key = params.pop("key_id") is not None and api_key is None
        return await self.call(
            "model.add", ModelNamed, **params, api_key=api_key, keep_key=keep_key
        )

    async def test_model(self, name: str) -> ModelTried:
        return await self.call("model.test", ModelTried, name=name)

    async def bots(self) -> list[Bot]:
        """All of them, by name."""
        pages = [await self.call("bot.list", BotPage)]
        while cursor := pages[-1].cursor:
            pages.append(await self.call("bot.list", BotPage, cursor=cursor))
        return [bot for page in pages for bot in page.bots]

    async def bot(self, bot: str) -> Bot:
        return await self.call("bot.get", Bot, bot_id=bot)

    async def create_bot(self, name: str, model: str, persona: str | None = None) -> CreatedBot:
        return await self.call("bot.create", CreatedBot, name=name, model=model, persona=persona)

    async def update_bot(
        self,
        bot: str,
        *,
        name: str | None = None,
        model: str | None = None,
        persona: str | None = None,
    ) -> Bot:
        return await self.call(
            "bot.update", Bot, bot_id=bot, name=name, model=model, persona=persona
        )

    async def assignments(
        self,
        bot: str | None = None,
        *,
        scope: Scope = Scope.ALL,
        search: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> AssignmentPage:
        params = {"scope": scope, "search": search, "limit": limit, "cursor": cursor}
        return await self.call("assignment.list", AssignmentPage, bot_id=bot, **params)

    async def send(
        self,
        channel: str,
        text: str,
        *,
        message_id: str | None = None,
        reply_to: str | None = None,
        mention_bot_ids: Sequence[str] = (),
        file_ids: Sequence[str] = (),
    ) -> Sent:
        """Returns once the message is on disk. However often it is resent, it is stored once."""
        require_at_most(MAX_MESSAGE_CHARACTERS, text, "The message")
        return await self.call(
            "channel.send",
            Sent,
            channel_id=channel,
            message_id=mint("msg") if message_id is None else message_id,
            text=text,
            reply_to=reply_to,
            mention_bot_ids=mention_bot_ids,
            file_ids=file_ids,
        )

    async def wait(self, channel: str, message_id: str, *, seconds: float = 600) -> Waited:
        """Wait for the work that a message caused. Progress is `working` if time ran out."""
        ask = partial(self.call, "channel.wait", Waited, channel_id=channel, message_id=message_id)
        # A resent wait starts the host's clock afresh, so the deadline is also kept here.
        with trio.move_on_after(seconds):
            return await ask(timeout_seconds=seconds)
        return await ask(timeout_seconds=0)

    async def timeline(
        self, channel: str, *, limit: int = 50, cursor: str | None = None
    ) -> TimelinePage:
        return await self.call(
            "channel.timeline", TimelinePage, channel_id=channel, limit=limit, cursor=cursor
        )

    async def history(self, channel: str, count: int) -> list[Message]:
        """The newest `count` messages, oldest first, over as many pages as that takes."""
        messages: list[Message] = []
        cursor = None
        while missing := count - len(messages):
            page = await self.timeline(channel, limit=min(missing, _PAGE), cursor=cursor)
            messages[:0] = page.messages
            if (cursor := page.older_cursor) is None:
                break
        return messages

    def subscribe(
        self, channel: str, *, after_revision: int | None = None
    ) -> AbstractAsyncContextManager[Subscription[ChannelEvent]]:
        """Every message after that revision, or from now on, once and in order; and drafts."""
        return Subscription(self._route, ChannelTopic(channel, after_revision)).open()

    def activity(self) -> AbstractAsyncContextManager[Subscription[ActivityEvent]]:
        """A baseline, then changes. After `Offline`, a new baseline replaces all that was known."""
        return Subscription(self._route, ActivityTopic()).open()


@asynccontextmanager
async def connect(
    home: Home | Path | str | None = None,
    *,
    url: str | None = None,
    token: str | None = None,
    patience: float = 30,
    ping_seconds: float = 10,
) -> AsyncIterator[Client]:
    """Connect to the host of a profile (by default the usual one), or to `url` with `token`.

    If no host is there, this fails at once. A host that goes away later is waited for, `patience`
    seconds each time. Silence for `ping_seconds` after a ping or a handshake counts as going away.
    """
    route = Route(_address(home, url, token), patience, ping_seconds)
    calls = Calls(route)
    async with open_background() as nursery:
        nursery.start_soon(calls.run)
        client = Client(route, calls)
        await client.status()
        yield client


def _address(home: Home | Path | str | None, url: str | None, token: str | None) -> Address:
    if url is None and token is None:
        return Local(home if isinstance(home, Home) else Home.locate(Path(home) if home else None))
    if url is None or token is None or home is not None:
        raise TypeError("Give either a home, or both a url and a token.")
    return Remote(url, token.strip())
