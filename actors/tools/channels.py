"""The Orchestrator's voice, and how it finds whom to speak to."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from actors.records import ToolKind
from actors.tools.call import Call, EndsTurn, EndTurn, ending_if
from actors.tools.tool import Tool
from harness import cursors
from harness.bots import registry as bots
from harness.bots.records import Contact
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, MessageId
from harness.messaging import channels, posting, sources
from harness.messaging.records import ChannelKind, Links, Sent
from harness.orchestration import turns
from harness.quoting import clip
from harness.sessions.records import Session
from harness.signatures import about
from harness.store.transaction import Db, Tx

_LISTED_MEMBERS = 20
_LISTED_DESCRIPTION_CHARACTERS = 160
_PAGE_BYTES = 11_500


class _SentTo(Sent, frozen=True):
    channel_id: ChannelId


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
        str | None,
        about(
            "By default the Channel that caused this turn. If you are in several, give it first."
        ),
    ] = None,
    text: Annotated[str, about("Markdown. A name in it mentions nobody.")],
    mention_bot_ids: Annotated[tuple[BotId, ...], about("Members to wake.")] = (),
    mention_human_ids: Annotated[tuple[str, ...], about('["local"] alerts the Human.')] = (),
    reply_to: Annotated[MessageId | None, about("A message_id to quote.")] = None,
    file_ids: Annotated[tuple[str, ...], about("Attachments, received or imported.")] = (),
    end_turn: EndsTurn = False,
) -> Sent | EndTurn:
    """Send a message. This is the only way to be heard."""
    links = Links(
        mention_bot_ids=mention_bot_ids,
        mention_human_ids=mention_human_ids,
        reply_to=reply_to or None,
    )
    target = channel_id or turns.reply_channel(tx, call.session.bot_id)
    return ending_if(end_turn, _send(tx, call, target, text, links, file_ids))


def bot_dm_send(
    tx: Tx, call: Call, *, bot_id: str, text: str, end_turn: EndsTurn = False
) -> _SentTo | EndTurn:
    """Write to another bot. Its answer will wake you. The Human can read these DMs."""
    channel_id = channels.open_bot_dm(tx, bots.get(tx, call.session.bot_id), bots.get(tx, bot_id))
    sent = _send(tx, call, channel_id, text, posting.NO_LINKS)
    return ending_if(end_turn, _SentTo(sent.message_id, sent.revision, channel_id))


def channel_list(
    tx: Tx,
    call: Call,
    *,
    kind: ChannelKind | None = None,
    name: Annotated[str | None, about("A part of it.")] = None,
    member_bot_id: str | None = None,
    cursor: str | None = None,
) -> _Channels:
    """List the Channels that you are in, with their members."""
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
                *(channel.channel_id, channel.kind, channel.name),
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
    tx: Tx, call: Call, channel: str, text: str, links: Links, file_ids: tuple[str, ...] = ()
) -> Sent:
    bot_id = call.session.bot_id
    impulse = sources.by_bot(turns.cause(tx, bot_id))
    return posting.send(
        tx, channels.as_author(bot_id), impulse, channel, text, links, None, file_ids
    )


def _destination(db: Db, session: Session, channel_id: str | None) -> ChannelId | None:
    """While `channel_id` may yet follow the text, only a bot with one Channel is predictable."""
    author = channels.as_author(session.bot_id)
    if not channel_id:
        joined = channels.page(db, author, limit=1)
        return joined.channels[0].channel_id if joined.cursor is None else None
    try:
        channel = channels.get(db, author, channel_id)
    except Refusal:
        return None
    return channel.channel_id if channel.can_send else None


TOOLS = [
    Tool(channel_send, speaks=True, destination=_destination),
    Tool(bot_dm_send, speaks=True),
    Tool(channel_list),
    Tool(list_bot_contacts, kind=ToolKind.READ),
]
