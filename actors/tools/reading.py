"""Reading and searching Channels."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from actors.agent.call import Call, Finally
from actors.memory import recalling
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness.assignments import directory, requests
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging import channels
from harness.messaging.records import HOST, HUMAN, AuthorKind
from harness.orchestration import excerpts, turns
from harness.orchestration.excerpts import Excerpt, Read
from harness.orchestration.items import Item
from harness.providers import places, reading
from harness.search import finding
from harness.search.finding import Query
from harness.search.records import Recalled, Recollection
from harness.sessions.events import Brings
from harness.sessions.records import Role
from harness.signatures import about
from harness.store.transaction import Db, Tx


class _Nearest(Struct):
    messages: list[object]
    with_some_of_the_words: list[Recalled]


async def channel_read(
    call: Call,
    *,
    channel_id: Annotated[
        str | None, about("By default this turn's Channel, but a search covers all of yours.")
    ] = None,
    text: Annotated[
        str | None, about('Search: all these whole words, "a phrase" or a prefix*.')
    ] = None,
    author_kind: Annotated[AuthorKind | None, about("bridged: from another platform.")] = None,
    author_bot_id: str | None = None,
    since: Annotated[str | None, about("ISO date or time.")] = None,
    until: str | None = None,
    limit: Annotated[int, Meta(ge=1, le=200)] = 20,
    cursor: Annotated[str | None, about("From a result, for older messages.")] = None,
    message_id: Annotated[str | None, about("Read just this message.")] = None,
    content_cursor: Annotated[
        str | None, about("From a result, with message_id, for the rest of it.")
    ] = None,
) -> Finally:
    """Read a Channel's latest messages, or search its whole history. This finds no files or web
    pages."""
    bot_id, now = call.session.bot_id, call.now()
    everywhere = bool(text) and not message_id
    where = call.database.peek(lambda db: _scope(db, call, channel_id, everywhere=everywhere))
    if message_id and where:
        return _delivering(
            call,
            where,
            lambda db: excerpts.of_message(db, bot_id, now, where, message_id, content_cursor),
        )
    query = Query(
        reader=channels.as_author(bot_id),
        channel_id=where,
        text=text,
        author_kind=author_kind,
        author_bot_id=author_bot_id,
        since=since,
        until=until,
        places=await call.database.query(lambda db: _places(db, bot_id, where, author_kind)),
    )
    page = await call.database.query(
        lambda db: finding.find(db, query, limit, cursor, partial(reading.is_given, db, bot_id))
    )
    is_plain = not (page.hits or cursor or author_kind or author_bot_id or since or until)
    if text and is_plain and where is None:  # The next call would be this one.
        near = await recall(call, query=text)
        return Finally(lambda _: _Nearest([], near.found) if near.found else Excerpt([]))
    return _delivering(call, where, lambda db: excerpts.of_page(db, bot_id, now, query, page))


async def recall(
    call: Call, *, query: str, limit: Annotated[int, Meta(ge=1, le=20)] = 8
) -> Recollection:
    """Search your notes and past conversations at once, best first. Not every word has to match."""
    found = await recalling.recall(call.runtime.memories, call.audience, call.now(), query, limit)
    if any(each.is_from_outside for each in found.found):
        call.brings = Brings.TEXT
    return found


def _scope(db: Db, call: Call, named: str | None, *, everywhere: bool) -> ChannelId | None:
    session = call.session
    if session.role is Role.ASSIGNMENT:
        allowed = directory.readable_channel(db, session.session_id)
        if allowed is None or named not in (None, allowed):
            raise Refusal("forbidden", "Your Orchestrator has not let you read that Channel.")
        named = allowed
    elif not named and everywhere:
        return None
    named = named or turns.channel_of(db, session.audience)
    if places.is_place(named) and session.role is Role.ORCHESTRATOR:
        return reading.require_known(db, session.bot_id, named)
    return channels.get(db, channels.as_author(session.bot_id), named).channel_id


def _places(
    db: Db, bot_id: BotId, where: ChannelId | None, author_kind: AuthorKind | None
) -> tuple[ChannelId, ...]:
    """What guests and members wrote comes into `home` only when it asks for that."""
    if where:
        return (where,) if places.is_place(where) else ()
    listed = reading.known_to if author_kind is AuthorKind.BRIDGED else reading.at_home
    return tuple(listed(db, bot_id))


def _is_outside_text(item: Item, bot_id: BotId) -> bool:
    quote = item.replying_to
    if isinstance(quote, Item):
        return _is_outside_text(quote, bot_id) or item.sender not in ("human", "you", "host")
    return item.sender not in ("human", "you", "host") or (
        quote is not None
        and (quote.from_outside or quote.author.id not in (HUMAN.id, HOST.id, bot_id))
    )


def _delivering(call: Call, where: ChannelId | None, read: Callable[[Db], Read]) -> Finally:
    """What the Orchestrator reads is observed, in the transaction that puts it in its log."""

    def deliver(tx: Tx) -> Excerpt:
        if where and not places.is_place(where):
            channels.get(tx, channels.as_author(call.session.bot_id), where)
        excerpt, whole = read(tx)
        if any(_is_outside_text(each, call.session.bot_id) for each in excerpt.messages):
            call.brings = Brings.TEXT
        if call.session.role is Role.ORCHESTRATOR:
            call.carry(excerpts.observe(tx, call.session, call.turn, whole))
        return excerpt

    return Finally(deliver)


_READ = Tool(channel_read, toolset=Toolset.CHANNELS, kind=ToolKind.READ)

TOOLS = [_READ, Tool(recall, toolset=Toolset.RECALL, kind=ToolKind.SEARCH, open_to=Access.GUEST)]
ASSIGNMENT_TOOLS = [_READ.in_toolset(requests.READING)]
