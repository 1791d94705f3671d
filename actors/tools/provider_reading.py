"""Reading messages and files on other platforms, and choosing which of them are kept."""

import re
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from actors import attachments
from actors.agent.call import Call
from actors.monitoring.records import ToolKind
from actors.providers import paging
from actors.providers.adapter import Fault
from actors.providers.link import AccountLink
from actors.providers.paging import Mark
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
from harness.providers.wire import ConversationKind, Incoming, Route, readable
from harness.quoting import clip
from harness.sessions.events import Brings
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Db, Tx

_Count = Annotated[int, Meta(ge=0, le=50)]
_OLDER, _NEWER = "older", "newer"
_OTHERS = {False: "outsider", True: "outsider bot"}


class _Said(Struct, omit_defaults=True, kw_only=True):
    sender: str = field(name="from")
    name: str
    at: str
    text: str
    files: tuple[str, ...] = ()


_Side = list[tuple[Mark, _Said | Item]]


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
    """List the conversations that you hold apart from this one, with people on other platforms.
    channel_read searches one by its channel_id."""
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
    call: Call,
    *,
    source_event_id: Source,
    before: _Count = 10,
    after: _Count = 5,
    cursor: Annotated[str | None, about("An `older` or `newer` from a result, to read on.")] = None,
) -> list[dict[str, object]]:
    """Read the messages before and after one from another platform, in its thread if it has one.
    Where the platform gives no history, you get those that reached you."""
    account_id, place, stored = _open(call, source_event_id)
    link = None if accounts.is_for_api(account_id) else call.runtime.providers.usable(account_id)
    mark = Mark(stored.sent_at, stored.external_id)
    if cursor:
        is_newer, mark = _parsed(cursor)
        count = max(before, after, 1)
        before, after = (0, count) if is_newer else (count, 0)
    each_gets = call.room // (before + after + 1) // 2
    # One more is read on each side, which shows whether there is more.
    counts = (before + bool(before or not cursor), after + bool(after or not cursor))
    if link and link.adapter.platform.capabilities.history:
        sides = await _on_platform(call, link, stored.route(place), mark, counts, each_gets)
    else:
        sides = call.database.peek(partial(_received, call, place, mark, counts, each_gets))
    earlier, marked, later = sides
    page = earlier[len(earlier) > before :] + ([] if cursor else marked) + later[:after]
    shown: list[dict[str, object]] = [msgspec.to_builtins(said) for _, said in page]
    if page and len(earlier) > before:
        shown[0]["older"] = _cursor(_OLDER, page[0][0])
    if page and len(later) > after:
        shown[-1]["newer"] = _cursor(_NEWER, page[-1][0])
    return shown


async def bridge_attachment_save(
    call: Call,
    *,
    source_event_id: Source,
    number: Annotated[int, Meta(ge=1), about("Which of its files, from 1.")] = 1,
    path: Annotated[str | None, about("Also copy it to this new file.")] = None,
) -> Attachment:
    """Download a file of a message from another platform. Read it with channel_attachment_open."""
    account_id, _, stored = _open(call, source_event_id)
    bot_id = call.session.bot_id
    files = call.database.peek(lambda db: delivering.files(db, bot_id, stored))
    if number > len(files):
        raise Refusal("not-found", f"That message has {len(files)} files that you can get.")
    remote, link = files[number - 1], call.runtime.providers.usable(account_id)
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


def _open(call: Call, source_event_id: int) -> tuple[str, Place, StoredMessage]:
    def look(db: Db) -> tuple[str, Place, StoredMessage]:
        place, stored = places.readable(db, call.audience, source_event_id)
        granted = authority.own_grant(db, call.session.bot_id, place)
        return granted.account_id, place, stored

    return call.database.peek(look)


def _in_group(db: Db, call: Call, source_event_id: int) -> tuple[Place, StoredMessage]:
    place, stored = places.readable(db, call.audience, source_event_id)
    if place.kind is not ConversationKind.GROUP:
        raise Refusal("group-required", "That message is not in a group, so you get all of them.")
    return place, stored


def _kept(call: Call, place: Place, limit: int, characters: int, db: Db) -> list[Item]:
    """The latest that the bot was given."""
    reader = call.audience
    own = [each for each in places.latest(db, place, limit) if places.may_read(db, reader, each)]
    events = sources.excerpts(db, (each.head_id for each in own), characters)
    return ItemWriter(db, reader, call.now()).items(
        [events[each.head_id] for each in reversed(own)]
    )


def _cursor(side: str, mark: Mark) -> str:
    return f"{side}/{mark.sent_at}/{mark.message_id}"


def _parsed(cursor: str) -> tuple[bool, Mark]:
    """Whether it leads to newer messages, and from where."""
    if found := re.fullmatch(rf"({_OLDER}|{_NEWER})/([0-9]{{1,11}}\.[0-9]+)/(.+)", cursor):
        return found[1] == _NEWER, Mark(float(found[2]), found[3])
    raise Refusal("invalid-params", "Give the cursor just as `older` or `newer` had it.")


async def _on_platform(
    call: Call, link: AccountLink, source: Route, mark: Mark, counts: tuple[int, int], room: int
) -> list[_Side]:
    """What is before the mark, at it and after it."""
    thread_id = None if source.thread_id == source.reply_to else source.thread_id
    route, until = Route(source.conversation_id, thread_id), call.now() + link.clock.ahead + 60

    async def history(since: float, until: float, limit: int) -> list[Incoming]:
        return readable(await link.adapter.history(route, since, until, limit))

    with _explaining(link):
        earlier, marked = await paging.before(history, mark, counts[0]) if counts[0] else ([], [])
        later = await paging.after(history, mark, counts[1], until)
    found = earlier + marked + later
    await call.database.write(lambda tx: intake.refresh(tx, link.account_id, *found))
    zone, own_id = call.database.peek(settings.zone), link.adapter.identity.user_id

    def shown(each: Incoming) -> tuple[Mark, _Said]:
        return Mark(each.sent_at, each.message_id), _Said(
            sender="you" if each.sender.sender_id == own_id else _OTHERS[each.sender.is_bot],
            name=clip(each.sender.name, 80),
            at=times.moment(each.sent_at, zone),
            text=clip(each.text, room),
            files=tuple(clip(file.name, 80) for file in each.files[:5]),
        )

    return [[shown(each) for each in side] for side in (earlier, marked, later)]


def _received(
    call: Call, place: Place, mark: Mark, counts: tuple[int, int], room: int, db: Db
) -> list[_Side]:
    """As `_on_platform`, of the messages that the bot was given."""
    if (marked := places.message(db, place, mark.message_id)) is None:
        raise Refusal("not-found", "That cursor is of another conversation.")
    earlier, later = (
        places.beside(db, place, marked.message_key, count, later=bool(side))
        for side, count in enumerate(counts)
    )

    def shown(side: list[StoredMessage]) -> _Side:
        own = [each for each in side if places.may_read(db, call.audience, each)]
        events = sources.excerpts(db, (each.head_id for each in own), room)
        said = ItemWriter(db, call.audience, call.now()).items([events[e.head_id] for e in own])
        return list(zip((Mark(e.sent_at, e.external_id) for e in own), said, strict=True))

    return [shown(side) for side in (earlier[::-1], [marked], later)]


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
