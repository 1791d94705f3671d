"""The Orchestrator's voice, and how it finds whom to speak to."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct, structs

from actors.agent.call import Call, EndsTurn, EndTurn, Spoke
from actors.monitoring.records import ToolKind
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import SPEAKING, Toolset
from actors.tools import sending
from harness import cursors
from harness.attention import inbox, loop_guard
from harness.attention.records import SourceClass
from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.bots.records import Contact
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, MessageId
from harness.messaging import channels, posting, sources
from harness.messaging.records import ChannelKind, Links, Sent
from harness.orchestration import copies, turns
from harness.quoting import clip
from harness.sessions.events import Gives, Response, ToolResult
from harness.sessions.records import Session
from harness.signatures import about
from harness.store.transaction import Db, Tx

_LISTED_MEMBERS = 20
_LISTED_DESCRIPTION_CHARACTERS = 160
_PAGE_BYTES = 11_500
_Files = Annotated[tuple[str, ...], about("Attachments, received or imported.")]
_HELD = (
    "This is stored but wakes nobody: bots have gone back and forth too long, and the Human has "
    "been asked whether to go on. Expect no answer."
)


class _Sent(Sent, frozen=True, omit_defaults=True):
    channel_id: ChannelId | None = None
    held: str | None = None


class _Joined(Struct, omit_defaults=True):
    channel_id: ChannelId
    kind: ChannelKind
    name: str
    members: dict[str, str]  # Names by id.
    more_members: int = 0
    can_send: bool = True
    yours: bool = False


class _Channels(Struct, omit_defaults=True):
    channels: list[_Joined]
    cursor: str | None = None


class _Contacts(Struct, omit_defaults=True):
    bots: list[Contact]
    cursor: str | None = None


def channel_send(
    tx: Tx,
    call: Call,
    *,
    channel_id: Annotated[
        str | None, about("By default the Channel that caused this turn. Give it before the text.")
    ] = None,
    text: str,
    mention_bot_ids: Annotated[
        tuple[BotId, ...], about("Members to wake. A name in the text wakes nobody.")
    ] = (),
    mention_human_ids: Annotated[tuple[str, ...], about('["local"] alerts the Human.')] = (),
    reply_to: Annotated[MessageId | None, about("A message_id to quote.")] = None,
    file_ids: _Files = (),
    end_turn: EndsTurn = False,
) -> Spoke:
    """Send a message besides your reply, such as word of your progress."""
    links = Links(
        mention_bot_ids=mention_bot_ids,
        mention_human_ids=mention_human_ids,
        reply_to=reply_to or None,
    )
    bot_id = call.session.bot_id
    named = channel_id or turns.reply_channel(tx, call.audience)
    target = tx.recall(channels.get, channels.as_author(bot_id), named).channel_id
    bare = text if links == posting.NO_LINKS and not file_ids else None
    command = partial(_send, tx, call, target, text, links, file_ids)
    return sending.send(call, target, bare, command, end_turn=end_turn)


def bot_dm_send(
    tx: Tx, call: Call, *, bot_id: str, text: str, file_ids: _Files = (), end_turn: EndsTurn = False
) -> Spoke:
    """Write to another bot, by its id or name. Its answer will wake you. The Human can read it."""
    channel_id = channels.open_bot_dm(tx, bots.get(tx, call.session.bot_id), bots.get(tx, bot_id))

    def command() -> _Sent:
        sent = _send(tx, call, channel_id, text, file_ids=file_ids)
        return structs.replace(sent, channel_id=channel_id)

    return sending.send(call, channel_id, None if file_ids else text, command, end_turn=end_turn)


def stay_silent(tx: Tx, call: Call) -> EndTurn:
    """End your turn with no reply."""
    return EndTurn({})


def channel_list(
    tx: Tx,
    call: Call,
    *,
    kind: ChannelKind | None = None,
    name: Annotated[str | None, about("A part of it.")] = None,
    member_bot_id: str | None = None,
    cursor: str | None = None,
) -> _Channels:
    """List the Channels that you are in, with their members. `yours` marks a group that you own."""
    bot_id = call.session.bot_id
    with_bot = bots.get(tx, member_bot_id).bot_id if member_bot_id else None
    page = channels.page(
        tx, channels.as_author(bot_id), 12, cursor, kind=kind, name=name, with_bot=with_bot
    )
    listed = []
    for channel in page.channels:
        members = channels.members(tx, channel.channel_id)
        listed.append(
            _Joined(
                channel_id=channel.channel_id,
                kind=channel.kind,
                name=channel.name,
                members={each.id: each.name for each in members[:_LISTED_MEMBERS]},
                more_members=max(0, len(members) - _LISTED_MEMBERS),
                can_send=channel.can_send,
                yours=channel.owner_bot_id == bot_id,
            )
        )
    return _Channels(listed, page.cursor)


async def list_bot_contacts(
    call: Call,
    *,
    query: Annotated[str, Meta(max_length=200), about("In a name, description or id.")] = "",
    cursor: str | None = None,
) -> _Contacts:
    """Find other bots. A single match comes with its whole description."""
    asked = f"contacts {call.session.bot_id} {cursors.digest(query)}"
    after = cursors.decode(cursor, asked, str) if cursor else ""
    found = await call.database.query(
        lambda db: bots.contacts(db, call.session.bot_id, query, after, 21)
    )
    if len(found) > 1:
        found = [
            structs.replace(
                each, description=clip(each.description, _LISTED_DESCRIPTION_CHARACTERS)
            )
            for each in found
        ]
    return _Contacts(*cursors.cut(found, 20, asked, lambda contact: contact.bot_id, _PAGE_BYTES))


def _send(
    tx: Tx,
    call: Call,
    channel_id: ChannelId,
    text: str,
    links: Links = posting.NO_LINKS,
    file_ids: tuple[str, ...] = (),
) -> _Sent:
    author, cause = channels.as_author(call.session.bot_id), turns.cause(tx, call.audience)
    initiator = sources.by_bot(cause, worked=_has_worked(tx, call))
    sent = posting.send(tx, author, initiator, channel_id, text, links, None, file_ids)
    copies.send(tx, call.session.bot_id, cause, channel_id, sent.message_id, text, file_ids)
    held = loop_guard.holds(tx, cause.root_id, sources.last_id(tx))
    return _Sent(sent.message_id, sent.revision, held=_HELD if held else None)


def _has_worked(db: Db, call: Call) -> bool:
    """Whether this turn has changed a file, run a command or heard from an Assignment."""
    entries, tools = call.transcript.turn_entries, call.runtime.tools.fixed(call.session)
    succeeded = {e.call_id for e in entries if isinstance(e, ToolResult) and not e.is_error}
    made = (each for entry in entries if isinstance(entry, Response) for each in entry.calls)
    return any(
        each.id in succeeded and (each.name not in tools or tools[each.name].outside)
        for each in made
        if each.name != "find_tools"
    ) or any(
        each.source_class is SourceClass.ASSIGNMENT_REPORT
        for each in inbox.causes(inbox.observed(db, call.audience))
    )


def _destination(db: Db, session: Session, channel_id: str | None) -> ChannelId | None:
    """While `channel_id` may yet follow the text, only a bot with one Channel is predictable."""
    author = channels.as_author(session.bot_id)
    if not channel_id:
        return channels.only_one_of(db, author)
    try:
        channel = channels.get(db, author, channel_id)
    except Refusal:
        return None
    return channel.channel_id if channel.can_send else None


_FOR_COMPANY = ("channel_id", "mention_bot_ids", "mention_human_ids", "reply_to")

TOOLS = [
    Tool(
        channel_send,
        toolset=SPEAKING,
        rare={**dict.fromkeys(_FOR_COMPANY, Toolset.CHANNELS), "file_ids": Toolset.ATTACHMENTS},
        speaks=True,
        destination=_destination,
    ),
    Tool(stay_silent, toolset=SPEAKING, open_to=Access.GUEST),
    Tool(
        bot_dm_send,
        toolset=Toolset.CHANNELS,
        rare={"file_ids": Toolset.ATTACHMENTS},
        speaks=True,
        gives=Gives.PROMISE,
    ),
    Tool(channel_list, toolset=Toolset.CHANNELS),
    Tool(list_bot_contacts, toolset=Toolset.CHANNELS, kind=ToolKind.READ),
]
