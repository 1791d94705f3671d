"""Reading messages and files on other platforms, and choosing which of them are kept."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from actors import attachments
from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.providers.adapter import Fault
from actors.providers.link import AccountLink
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from actors.tools.attachments import channel_attachment_save
from actors.tools.attention import GroupMode
from actors.tools.providers import Source
from harness import times
from harness.attachments.records import Attachment
from harness.attention import rules
from harness.attention.records import DigestCount, DigestSeconds, Editor, Mode
from harness.audiences import registry as audiences
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.messaging import attached, channels, sources
from harness.orchestration.items import Item, ItemWriter
from harness.providers import (
    accounts,
    authority,
    collecting,
    credentials,
    delivering,
    intake,
    places,
)
from harness.providers.places import StoredMessage
from harness.providers.records import Collect, Place
from harness.providers.wire import ConversationKind, Route
from harness.quoting import clip
from harness.sessions.events import Brings
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Db, Tx

_Count = Annotated[int, Meta(ge=0, le=50)]
_OTHERS = {False: "outsider", True: "outsider bot"}


class _Said(Struct, omit_defaults=True, kw_only=True):
    sender: str = field(name="from")
    name: str
    at: str
    text: str
    files: tuple[str, ...] = ()


class _Conversation(Struct):
    channel_id: ChannelId
    platform: str
    name: str
    access: Access


class _Conversations(Struct, omit_defaults=True):
    conversations: list[_Conversation]
    cursor: str | None = None


class _Policy(Struct, omit_defaults=True):
    collect: Collect
    mode: Mode
    count: int
    seconds: float
    this_thread: Collect | None = None


def bridge_read(tx: Tx, call: Call, *, source_event_id: Source) -> Item:
    """Read a message from another platform again, with any edits."""
    _, stored = places.readable(tx, call.audience, source_event_id)
    (item,) = ItemWriter(tx, call.audience, tx.now).items([sources.get(tx, stored.head_id)])
    item.text = clip(item.text, call.room // 2)
    return item


def bridge_conversations(
    tx: Tx,
    call: Call,
    *,
    channel_id: Annotated[str | None, about("From the list, for its latest messages.")] = None,
    limit: Annotated[int, Meta(ge=1, le=50)] = 20,
    cursor: str | None = None,
) -> _Conversations | list[Item]:
    """List the conversations that you hold apart from this one, with people on other platforms."""
    if channel_id:
        return _kept(call, places.get(tx, channel_id), limit, call.room // limit // 2, tx)
    found, more = audiences.page(tx, call.session.bot_id, limit, cursor)
    listed = [
        _Conversation(each.place_id, each.platform, clip(each.name, 80), each.access)
        for each in found
        if each.closed_at is None
    ]
    return _Conversations(listed, more)


async def bridge_context(
    call: Call, *, source_event_id: Source, before: _Count = 10, after: _Count = 5
) -> list[_Said] | list[Item]:
    """Read the messages before and after one from another platform, in its thread if it has one.
    Where the platform gives no history, you get the latest that reached you."""
    link, place, stored = _open(call, source_event_id)
    peek, each_gets = call.database.peek, call.room // (before + after + 1) // 2
    if not link.adapter.platform.capabilities.history:
        return peek(partial(_kept, call, place, before + after + 1, each_gets))
    thread_id = None if stored.thread_id == stored.external_id else stored.thread_id
    route, at = Route(place.conversation_id, thread_id), stored.sent_at
    with _explaining(link):
        found = await link.adapter.history(route, 0, at + 0.001, before + 1)
        found += (await link.adapter.history(route, at, call.now() + 60, 100))[: after + 1]
    found = list({each.message_id: each for each in found}.values())
    await call.database.write(lambda tx: intake.refresh(tx, link.account_id, *found))
    zone, own_id = (
        peek(settings.zone),
        peek(lambda db: accounts.stored(db, link.account_id)).user_id,
    )
    return [
        _Said(
            sender="you" if each.sender.sender_id == own_id else _OTHERS[each.sender.is_bot],
            name=clip(each.sender.name, 80),
            at=times.moment(each.sent_at, zone),
            text=clip(each.text, each_gets),
            files=tuple(clip(file.name, 80) for file in each.files[:5]),
        )
        for each in found
    ]


async def bridge_attachment_save(
    call: Call,
    *,
    source_event_id: Source,
    number: Annotated[int, Meta(ge=1), about("Which of its files, from 1.")] = 1,
    path: Annotated[str | None, about("Also copy it to this new file.")] = None,
) -> Attachment:
    """Download a file of a message from another platform. Read it with channel_attachment_open."""
    link, _, stored = _open(call, source_event_id)
    bot_id = call.session.bot_id
    files = call.database.peek(lambda db: delivering.files(db, bot_id, stored))
    if number > len(files):
        raise Refusal("not-found", f"That message has {len(files)} files that you can get.")
    remote = files[number - 1]
    with _explaining(link):
        async with aclosing(link.adapter.download(remote)) as chunks:
            file = await attachments.store(
                call.runtime,
                channels.as_reader(call.audience).id,
                remote.name,
                chunks,
                expected_size=remote.size or 0,
            )
    await call.database.write(lambda tx: attached.hand_tools(tx, call.audience), synced=False)
    if path:
        await channel_attachment_save(call, file_id=file.file_id, path=path)
    return file


def bridge_group_policy_get(tx: Tx, call: Call, *, source_event_id: Source) -> _Policy:
    """See which messages reach you from this message's group on another platform."""
    bot_id = call.session.bot_id
    place, stored = _in_group(tx, call, source_event_id)
    collect = partial(collecting.effective, tx, bot_id, authority.own_grant(tx, bot_id, place))
    of_group, of_thread = (collect(place.platform, place, t) for t in (None, stored.thread_id))
    rule = rules.effective(tx, bot_id, rules.of_group(place.place_id))
    rule = rule if rule.editor else collecting.default_rule(tx, place.platform)
    return _Policy(
        of_group, rule.mode, rule.count, rule.seconds, of_thread if of_thread != of_group else None
    )


def bridge_group_policy_set(
    tx: Tx,
    call: Call,
    *,
    source_event_id: Source,
    collect: Annotated[
        Collect | None, about("Get all messages, or only those that mention you.")
    ] = None,
    mode: Annotated[
        GroupMode | None,
        about("When they wake you. all: each. digest: after `count` or `seconds`. Else never."),
    ] = None,
    count: DigestCount | None = None,
    seconds: DigestSeconds | None = None,
) -> _Policy:
    """Choose which messages reach you from this message's group on another platform."""
    bot_id = call.session.bot_id
    place, _ = _in_group(tx, call, source_event_id)
    if collect:
        granted = authority.own_grant(tx, bot_id, place)
        collecting.choose(tx, bot_id, granted, place, "", collect, Editor.BOT)
    if mode or count or seconds:
        scope, wakes = rules.of_group(place.place_id), Mode(mode) if mode else None
        rules.edit(tx, bot_id, scope, Editor.BOT, wakes, count, seconds)
    return bridge_group_policy_get(tx, call, source_event_id=source_event_id)


def bridge_thread_policy_set(
    tx: Tx, call: Call, *, source_event_id: Source, choice: Literal["follow", "inherit"]
) -> _Policy:
    """follow: get every reply in this message's thread. inherit: go back to its group's rule."""
    bot_id = call.session.bot_id
    place, stored = _in_group(tx, call, source_event_id)
    if stored.thread_id is None:
        raise Refusal("not-found", "That message is in no thread.")
    granted = authority.own_grant(tx, bot_id, place)
    chosen = Collect.ALL if choice == "follow" else None
    collecting.choose(tx, bot_id, granted, place, stored.thread_id, chosen, Editor.BOT)
    return bridge_group_policy_get(tx, call, source_event_id=source_event_id)


def _open(call: Call, source_event_id: int) -> tuple[AccountLink, Place, StoredMessage]:
    def look(db: Db) -> tuple[AccountLink, Place, StoredMessage]:
        place, stored = places.readable(db, call.audience, source_event_id)
        granted = authority.own_grant(db, call.session.bot_id, place)
        return call.runtime.providers.usable(granted.account_id), place, stored

    return call.database.peek(look)


def _in_group(db: Db, call: Call, source_event_id: int) -> tuple[Place, StoredMessage]:
    place, stored = places.readable(db, call.audience, source_event_id)
    if place.kind is not ConversationKind.GROUP:
        raise Refusal("group-required", "That message is not in a group, so you get all of them.")
    return place, stored


def _kept(call: Call, place: Place, limit: int, characters: int, db: Db) -> list[Item]:
    """Where the platform has no history, the latest that the bot was given."""
    reader = call.audience
    own = [each for each in places.latest(db, place, limit) if places.may_read(db, reader, each)]
    events = sources.excerpts(db, (each.head_id for each in own), characters)
    return ItemWriter(db, reader, call.now()).items(
        [events[each.head_id] for each in reversed(own)]
    )


@contextmanager
def _explaining(link: AccountLink) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        told = credentials.redacted(str(fault), link.adapter.credentials)
        raise Refusal("provider-unavailable", told) from None


TOOLS = [
    Tool(
        bridge_context,
        kind=ToolKind.READ,
        toolset=delivering.TOOLSET,
        open_to=Access.GUEST,
        brings=Brings.TEXT,  # The bot's own replies are among them.
    ),
    Tool(
        bridge_read,
        kind=ToolKind.READ,
        toolset=Toolset.BRIDGES,
        open_to=Access.GUEST,
        brings=Brings.ADDRESSES,
    ),
    Tool(
        bridge_attachment_save,
        kind=ToolKind.EDIT,
        toolset=Toolset.BRIDGES,
        slow=True,
        ordered=True,
        open_to=Access.GUEST,
        brings=Brings.TEXT,
    ),
    Tool(bridge_conversations, kind=ToolKind.READ, toolset=Toolset.BRIDGES, brings=Brings.TEXT),
    Tool(bridge_group_policy_get, toolset=Toolset.BRIDGES),
    Tool(bridge_group_policy_set, toolset=Toolset.BRIDGES),
    Tool(bridge_thread_policy_set, toolset=Toolset.BRIDGES),
]
