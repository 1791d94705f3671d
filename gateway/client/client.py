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
from gateway.client.proving import Route
from gateway.client.subscription import Subscription
from gateway.client.topics import (
    ActivityEvent,
    ActivityTopic,
    ChannelEvent,
    ChannelTopic,
    StoryEvent,
    StoryTopic,
    ViewsTopic,
)
from gateway.protocol import (
    AttentionPolicy,
    ChannelDetail,
    Done,
    HostStatus,
    ModelList,
    ModelNamed,
    ModelTried,
    Overview,
    Recipients,
    ViewsChanged,
    Waited,
)
from harness.assignments.records import AssignmentPage, Scope
from harness.bot_inbox.records import ReceiptList, Receipts, Why
from harness.bots.records import Bot, BotPage, Contact, CreatedBot
from harness.errors import require_at_most
from harness.groups.records import CreatedGroup, GroupPage, StaffedGroup
from harness.home import Home
from harness.human_inbox.records import Category, HumanPage
from harness.ids import mint
from harness.messaging.records import (
    MAX_MESSAGE_CHARACTERS,
    AuthorKind,
    Channel,
    ChannelPage,
    Message,
    Sent,
    TimelinePage,
)
from harness.models.records import Model
from harness.roster.records import Roster
from harness.schedules.records import Schedule, ScheduleList
from harness.search.records import SearchPage

T = TypeVar("T")
Page = TypeVar("Page", BotPage, ChannelPage, GroupPage, Roster, ScheduleList)

_PAGE = 200


class Client:
    """Any number of tasks may share one. Names work for ids, and a bot's name for its DM."""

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

    async def add_model(
        self,
        model: Model,
        api_key: str | None = None,
        headers: dict[str, str | None] | None = None,
        *,
        resend_secrets: bool = False,
    ) -> ModelNamed:
        """Add or replace. A model that came from `models` keeps the secrets that are not given.

        They go to another server than before only with `resend_secrets`.
        """
        params = structs.asdict(model)
        del params["reported"], params["header_names"], params["unconfirmed"]
        params["resend_secrets"] = resend_secrets
        params["keep_key"] = params.pop("key_id") is not None and api_key is None
        params["keep_headers"] = params.pop("headers_id") is not None
        return await self.call("model.add", ModelNamed, **params, api_key=api_key, headers=headers)

    async def test_model(self, name: str) -> ModelTried:
        return await self.call("model.test", ModelTried, name=name)

    async def bots(
        self, ids: Sequence[str] | None = None, *, only_paused: bool = False
    ) -> list[Bot]:
        """All of them by name, or those with up to 100 `ids`."""
        pages = await self._pages("bot.list", BotPage, bot_ids=ids, only_paused=only_paused)
        return [bot for page in pages for bot in page.bots]

    async def bot(self, bot: str) -> Bot:
        return await self.call("bot.get", Bot, bot_id=bot)

    async def create_bot(
        self,
        name: str,
        model: str,
        persona: str | None = None,
        description: str | None = None,
        daily_tokens: int | None = None,
    ) -> CreatedBot:
        more = {"persona": persona, "description": description, "daily_tokens": daily_tokens}
        return await self.call("bot.create", CreatedBot, name=name, model=model, **more)

    async def update_bot(
        self,
        bot: str,
        *,
        name: str | None = None,
        model: str | None = None,
        persona: str | None = None,
        description: str | None = None,
        daily_tokens: int | None = None,
    ) -> Bot:
        """A `daily_tokens` of 0 follows the profile's setting."""
        texts = {"name": name, "model": model, "persona": persona, "description": description}
        return await self.call("bot.update", Bot, bot_id=bot, daily_tokens=daily_tokens, **texts)

    async def attention(self, bot: str) -> AttentionPolicy:
        return await self.call("attention.get", AttentionPolicy, bot_id=bot)

    async def schedules(self, bot: str | None = None) -> list[Schedule]:
        """Soonest first."""
        pages = await self._pages("schedule.list", ScheduleList, bot_id=bot)
        return [schedule for page in pages for schedule in page.schedules]

    async def assignments(
        self,
        bot: str | None = None,
        *,
        scope: Scope = Scope.ALL,
        search: str | None = None,
        folder: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> AssignmentPage:
        params = {"scope": scope, "search": search, "limit": limit, "cursor": cursor}
        return await self.call(
            "assignment.list", AssignmentPage, bot_id=bot, folder=folder, **params
        )

    async def channels(self, **filters: object) -> list[Channel]:
        """All that `channel.list` gives, the DMs between two bots included."""
        pages = await self._pages("channel.list", ChannelPage, **filters)
        return [channel for page in pages for channel in page.channels]

    async def channel(self, channel: str) -> ChannelDetail:
        return await self.call("channel.get", ChannelDetail, channel_id=channel)

    async def groups(self) -> list[StaffedGroup]:
        pages = await self._pages("group.list", GroupPage)
        return [group for page in pages for group in page.groups]

    async def create_group(self, name: str, bots: Sequence[str]) -> CreatedGroup:
        return await self.call("group.create", CreatedGroup, name=name, bot_ids=bots)

    async def recipients(self, group: str) -> list[Contact]:
        """The bots that `mention_all_bots` would reach now."""
        return (await self.call("channel.recipients", Recipients, channel_id=group)).bots

    async def send(
        self,
        channel: str,
        text: str,
        *,
        message_id: str | None = None,
        reply_to: str | None = None,
        mention_bot_ids: Sequence[str] = (),
        file_ids: Sequence[str] = (),
        mention_all_bots: bool = False,
        reference_channel_ids: Sequence[str] = (),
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
            mention_all_bots=mention_all_bots,
            reference_channel_ids=reference_channel_ids,
        )

    async def wait(self, channel: str, message_id: str, *, seconds: float = 600) -> Waited:
        """Wait for the work that a message caused. Progress is `working` if time ran out."""
        ask = partial(self.call, "channel.wait", Waited, channel_id=channel, message_id=message_id)
        # A resent wait starts the host's clock afresh, so the deadline is also kept here.
        with trio.move_on_after(seconds):
            return await ask(timeout_seconds=seconds)
        return await ask(timeout_seconds=0)

    async def timeline(
        self, channel: str, *, limit: int = 50, cursor: str | None = None, around: str | None = None
    ) -> TimelinePage:
        params = {"limit": limit, "cursor": cursor, "around": around}
        return await self.call("channel.timeline", TimelinePage, channel_id=channel, **params)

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

    async def receipts(self, channel: str, message_ids: Sequence[str]) -> list[Receipts]:
        """How far each member has come with these messages, however many they are."""
        ask = partial(self.call, "channel.receipts", ReceiptList, channel_id=channel)
        found: list[Receipts] = []
        for start in range(0, len(message_ids), _PAGE):
            found += (await ask(message_ids=message_ids[start : start + _PAGE])).receipts
        return found

    async def mark_read(self, channel: str, revision: int | None = None) -> None:
        """Up to that revision, or to the end."""
        await self.call("channel.mark_read", Done, channel_id=channel, revision=revision)

    async def search(
        self,
        text: str | None = None,
        *,
        channel: str | None = None,
        author_kind: AuthorKind | None = None,
        author_bot: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 20,
        cursor: str | None = None,
    ) -> SearchPage:
        """The newest messages that meet every given condition."""
        whose = {"channel_id": channel, "author_kind": author_kind, "author_bot_id": author_bot}
        which = {"since": since, "until": until, "limit": limit, "cursor": cursor}
        return await self.call("channel.search", SearchPage, text=text, **whose, **which)

    async def why(self, message_id: str, channel: str | None = None) -> Why:
        """What became of a message, for each bot."""
        return await self.call("message.why", Why, message_id=message_id, channel_id=channel)

    async def roster(self) -> Roster:
        pages = await self._pages("roster.get", Roster)
        return Roster.in_order(pages[-1].sections, (e for page in pages for e in page.entries))

    async def overview(self) -> Overview:
        return await self.call("overview.get", Overview)

    async def human_inbox(
        self,
        category: Category = Category.ACTION,
        *,
        bot: str | None = None,
        channel: str | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> HumanPage:
        params = {"bot_id": bot, "channel_id": channel, "limit": limit, "cursor": cursor}
        return await self.call("human_inbox.list", HumanPage, category=category, **params)

    async def act(self, item_id: str, action: str, text: str | None = None) -> None:
        """Take one of the `actions` of a Human Inbox item."""
        await self.call("human_inbox.act", Done, item_id=item_id, action=action, text=text)

    def subscribe(
        self, channel: str, *, after_revision: int | None = None, receipts: bool = False
    ) -> AbstractAsyncContextManager[Subscription[ChannelEvent]]:
        """Every message after that revision, or from now on, once and in order; and drafts.

        With `receipts`, also changes of receipts and of the read position. Those are not replayed.
        """
        return Subscription(self._route, ChannelTopic(channel, after_revision, receipts)).open()

    def story(
        self, story_id: str, after_revision: int
    ) -> AbstractAsyncContextManager[Subscription[StoryEvent]]:
        """Every change of a story after that revision, and the drafts of its prose."""
        return Subscription(self._route, StoryTopic(story_id, after_revision)).open()

    def activity(self) -> AbstractAsyncContextManager[Subscription[ActivityEvent]]:
        """A baseline, then changes. After `Offline`, a new baseline replaces all that was known."""
        return Subscription(self._route, ActivityTopic()).open()

    def views(self) -> AbstractAsyncContextManager[Subscription[ViewsChanged]]:
        """Which lists to read again: all at first and after a lost link, then those that change."""
        return Subscription(self._route, ViewsTopic()).open()

    async def _pages(self, method: str, kind: type[Page], /, **params: object) -> list[Page]:
        pages = [await self.call(method, kind, **params)]
        while cursor := pages[-1].cursor:
            pages.append(await self.call(method, kind, cursor=cursor, **params))
        return pages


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
