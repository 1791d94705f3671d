from contextlib import ExitStack
from functools import partial
from math import inf
from typing import Annotated

import trio
from msgspec import Meta

from actors.kernel.pulse import Pulse
from actors.store.database import DatabaseLost
from gateway.protocol import ChannelDetail, Done, Recipients, Subscribed, Waited
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, ChannelRef, Cursor, Limit, Methods, OnlyIds
from harness.access import cards
from harness.assignments.directory import AssignmentChanged
from harness.attention import loop_guard
from harness.attention.moves import AdmissionsMoved
from harness.bot_inbox import items, receipts
from harness.bot_inbox.records import Progress, ReceiptList
from harness.bots import registry as bots
from harness.bots.records import Contact
from harness.bots.registry import BotChanged
from harness.errors import Refusal
from harness.groups import membership, requests
from harness.ids import BotId, ChannelId, MessageId
from harness.messaging import channels, posting, reading, timeline
from harness.messaging.records import (
    HUMAN,
    AuthorKind,
    ChannelKind,
    ChannelPage,
    Links,
    Sent,
    SentToBots,
    TimelinePage,
)
from harness.messaging.sources import BY_HUMAN
from harness.search import finding
from harness.search.finding import Query
from harness.search.records import SearchPage
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("channel.list")
def channel_list(
    db: Db,
    *,
    kind: ChannelKind | None = None,
    channel_ids: OnlyIds = None,
    namesakes: Annotated[bool, about("Also those with the name of one of `channel_ids`.")] = False,
    limit: Limit = 200,
    cursor: Cursor = None,
) -> ChannelPage:
    """The Human's Channels, by id. `roster.get` has them in order, with what is unread.

    The conversations on platforms are listed only for the kind `external`.
    """
    if kind is ChannelKind.EXTERNAL:
        return channels.external_page(db, limit, cursor, channel_ids)
    among = channels.with_namesakes(db, channel_ids) if channel_ids and namesakes else channel_ids
    return channels.page(db, HUMAN, limit, cursor, kind=kind, among=among)


@methods.add("channel.get")
def channel_get(db: Db, *, channel_id: ChannelRef) -> ChannelDetail:
    """One Channel, with its members' present names."""
    channel = channels.get(db, HUMAN, channel_id)
    found, read = channel.channel_id, reading.position(db, channel.channel_id)
    members, waiting = channels.members(db, found), requests.pending(db, found)
    limit = loop_guard.group_limit(db, channel.channel_id)
    return ChannelDetail(channel, members, waiting, read.head, read.read_revision, limit)


@methods.add("channel.set_nickname")
def channel_set_nickname(tx: Tx, *, channel_id: ChannelRef, nickname: str | None = None) -> Done:
    """Set what you are called in one Channel. Without `nickname`, it is `human_name` again."""
    channels.set_nickname(tx, channels.get(tx, HUMAN, channel_id), nickname or None)
    return Done()


@methods.add("channel.recipients")
def channel_recipients(db: Db, *, channel_id: ChannelRef) -> Recipients:
    """The bots that `mention_all_bots` would reach in a group now."""
    group = membership.joined(db, HUMAN, channel_id)
    members = [bots.get(db, bot_id) for bot_id in channels.bots_in(db, group.channel_id)]
    return Recipients([Contact(bot.bot_id, bot.name, paused=bool(bot.paused)) for bot in members])


@methods.add("channel.send")
def channel_send(
    tx: Tx,
    *,
    channel_id: ChannelRef,
    message_id: Annotated[
        str, Meta(min_length=1, max_length=200, description="Your choice; unique in the Channel.")
    ],
    text: Annotated[str, about("May be empty if there is a file.")] = "",
    file_ids: Annotated[tuple[str, ...], about("Up to 10, uploaded or sent before.")] = (),
    mention_bot_ids: Annotated[tuple[BotId, ...], Meta(max_length=1000)] | None = None,
    mention_all_bots: Annotated[bool, about("Mention every bot in a group.")] = False,
    reference_channel_ids: Annotated[
        tuple[ChannelId, ...], Meta(max_length=20), about("Groups to point the bots to.")
    ] = (),
    reply_to: Annotated[MessageId | None, about("A message in the same Channel.")] = None,
) -> Sent:
    """Send as the Human. The answer comes once the message is on disk.

    A repeat returns the first result; the same id with other content is a `conflict`.
    """
    links = Links(
        mention_bot_ids=mention_bot_ids or (),
        mention_all_bots=mention_all_bots,
        reference_channel_ids=reference_channel_ids,
        reply_to=reply_to,
    )
    links = cards.replied_to(tx, channel_id, links)
    return posting.send(
        tx, HUMAN, BY_HUMAN, channel_id, text, links, MessageId(message_id), file_ids
    )


@methods.add("channel.timeline")
def channel_timeline(
    db: Db,
    *,
    channel_id: ChannelRef,
    limit: Limit = 50,
    cursor: Annotated[str | None, about("An `older_cursor` or a `newer_cursor`.")] = None,
    around: Annotated[str | None, about("A message_id to centre the page on.")] = None,
    before_revision: Annotated[Natural | None, about("End the page just before this.")] = None,
    after_revision: Annotated[Natural | None, about("Start the page just after this.")] = None,
) -> TimelinePage:
    """A page of messages, oldest first: by default the newest. Long ones make a page shorter."""
    return timeline.page(
        db,
        _resolve(db, channel_id),
        limit,
        cursor=cursor,
        around=around,
        before_revision=before_revision,
        after_revision=after_revision,
    )


@methods.add("channel.search")
def channel_search(
    db: Db,
    *,
    text: Annotated[str | None, about('Words, "a phrase" or a prefix*.')] = None,
    channel_id: ChannelRef | None = None,
    author_kind: AuthorKind | None = None,
    author_bot_id: BotRef | None = None,
    since: Annotated[str | None, about("An ISO 8601 date or time, like `until`.")] = None,
    until: str | None = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> SearchPage:
    """The newest messages that meet every given condition, in one Channel or in all."""
    query = Query(
        reader=HUMAN,
        channel_id=_resolve(db, channel_id) if channel_id else None,
        text=text,
        author_kind=author_kind,
        author_bot_id=author_bot_id,
        since=since,
        until=until,
    )
    return finding.find(db, query, limit, cursor)


@methods.add("channel.receipts")
def channel_receipts(
    db: Db, *, channel_id: ChannelRef, message_ids: Annotated[list[MessageId], Meta(max_length=200)]
) -> ReceiptList:
    """How far each member has come with these messages."""
    return ReceiptList(receipts.of(db, _resolve(db, channel_id), message_ids))


@methods.add("channel.mark_read")
def channel_mark_read(
    tx: Tx,
    *,
    channel_id: ChannelRef,
    revision: Natural | None = None,
    from_revision: Annotated[
        Natural | None,
        about("What is unread before this stays so, and then at most the last 1,000 are marked."),
    ] = None,
) -> Done:
    """Move your read position forward, by default to the end. Sending a message does so too."""
    reading.mark_read(tx, _resolve(tx, channel_id), revision, from_revision)
    return Done()


@methods.add("channel.subscribe")
async def channel_subscribe(
    peer: Peer,
    *,
    channel_id: ChannelRef,
    after_revision: Natural | None = None,
    receipts: Annotated[bool, about("Also notify of receipts and read positions.")] = False,
) -> Subscribed:
    """Replay what follows `after_revision`, then go live, with no gap and no repeat.

    Without `after_revision` it starts from now. Drafts under way are sent from their start.
    """
    found = peer.runtime.database.peek(partial(_resolve, channel=channel_id))
    head = peer.runtime.database.peek(partial(timeline.head, channel_id=found))
    if after_revision is not None and after_revision > head:
        raise Refusal(
            "invalid-params",
            f"This Channel is only at revision {head}. Load its timeline again.",
            revision=head,
        )
    peer.subscribe(found, head if after_revision is None else after_revision, receipts=receipts)
    return Subscribed(found, head)


@methods.add("channel.unsubscribe")
async def channel_unsubscribe(peer: Peer, *, channel_id: ChannelRef) -> Done:
    """Stop a Channel's notifications."""
    peer.unsubscribe(peer.runtime.database.peek(partial(_resolve, channel=channel_id)))
    return Done()


@methods.add("channel.wait", background=True)
async def channel_wait(
    peer: Peer,
    *,
    channel_id: ChannelRef,
    message_id: str,
    timeout_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 600,
) -> Waited:
    """Wait until the work that a message caused is over, also that of other bots.

    Progress is `working` if the time ran out first.
    """
    peek, listen, changed = peer.runtime.database.peek, peer.runtime.facts.listen, Pulse()
    found = peek(partial(_resolve, channel=channel_id))
    progress = partial(items.progress, channel_id=found, message_id=message_id)
    listening, heard = ExitStack(), set[BotId]()

    def is_over() -> bool:
        of_bots = peek(progress)
        for bot_id in of_bots.keys() - heard:
            listening.enter_context(listen(AdmissionsMoved, changed.fire, bot_id))
            listening.enter_context(listen(BotChanged, changed.fire, bot_id))
        heard.update(of_bots)
        return Progress.WORKING not in of_bots.values()

    with listening, trio.move_on_after(timeout_seconds):
        listening.enter_context(listen(DatabaseLost, changed.fire))
        listening.enter_context(listen(AssignmentChanged, changed.fire))
        await changed.until(is_over)
    return peek(lambda db: Waited(items.overall(progress(db).values()), timeline.head(db, found)))


def _resolve(db: Db, channel: str) -> ChannelId:
    return channels.get(db, HUMAN, channel).channel_id


@methods.add("bot.sent_to_bots")
def bot_sent_to_bots(
    db: Db,
    *,
    bot_id: BotRef,
    since: Annotated[float, about("In Unix seconds, like a message's `sent_at`.")] = 0,
    until: float | None = None,
    limit: Limit = 200,
) -> SentToBots:
    """A bot's newest messages to other bots, without their text, to show among those of its DM."""
    end = inf if until is None else until
    return timeline.sent_to_bots(db, bots.get(db, bot_id).bot_id, since, end, limit)
