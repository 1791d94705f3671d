from contextlib import ExitStack
from functools import partial
from typing import Annotated

import trio
from msgspec import Meta

from actors.database import DatabaseLost
from actors.kernel.pulse import Pulse
from gateway.protocol import Done, Subscribed, Waited
from gateway.rpc.peer import Peer
from gateway.rpc.registry import ChannelRef, Cursor, Limit, Methods
from harness.assignments.directory import AssignmentChanged
from harness.attention.inbox import AdmissionsMoved
from harness.bots.registry import BotChanged
from harness.errors import Refusal
from harness.ids import ChannelId, MessageId
from harness.messaging import channels, posting, timeline
from harness.messaging.records import HUMAN, ChannelPage, Sent, TimelinePage
from harness.orchestration import oversight
from harness.orchestration.records import Progress
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("channel.list")
def channel_list(db: Db, *, limit: Limit = 200, cursor: Cursor = None) -> ChannelPage:
    """The Human's Channels."""
    return channels.joined_by(db, HUMAN, limit, cursor)


@methods.add("channel.send")
def channel_send(
    tx: Tx,
    *,
    channel_id: ChannelRef,
    message_id: Annotated[
        str, Meta(min_length=1, max_length=200, description="Your choice; unique in the Channel.")
    ],
    text: str,
    mention_bot_ids: Annotated[tuple[str, ...], Meta(max_length=1000)] | None = None,
    reply_to: Annotated[MessageId | None, about("A message in the same Channel.")] = None,
) -> Sent:
    """Send as the Human. The answer comes once the message is on disk.

    A repeat returns the first result; the same id with other content is a `conflict`.
    """
    return posting.send(
        tx,
        HUMAN,
        channel_id,
        text,
        message_id=MessageId(message_id),
        mention_bot_ids=mention_bot_ids or (),
        reply_to=reply_to,
    )


@methods.add("channel.timeline")
def channel_timeline(
    db: Db,
    *,
    channel_id: ChannelRef,
    limit: Limit = 50,
    cursor: Annotated[str | None, about("An `older_cursor` or a `newer_cursor`.")] = None,
    around: Annotated[str | None, about("A message_id to centre the page on.")] = None,
) -> TimelinePage:
    """A page of messages, oldest first: by default the newest. Long ones make a page shorter."""
    return timeline.page(db, _resolve(db, channel_id), limit, cursor, around)


@methods.add("channel.subscribe")
async def channel_subscribe(
    peer: Peer, *, channel_id: ChannelRef, after_revision: Natural | None = None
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
    peer.subscribe(found, head if after_revision is None else after_revision)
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
    """Wait until the work that a message caused is over: its turn, Assignments and reports.

    Progress is `working` if the time ran out first.
    """
    peek, listen, changed = peer.runtime.database.peek, peer.runtime.facts.listen, Pulse()
    found = peek(partial(_resolve, channel=channel_id))
    progress = partial(oversight.progress, channel_id=found, message_id=message_id)
    with ExitStack() as listening, trio.move_on_after(timeout_seconds):
        listening.enter_context(listen(DatabaseLost, changed.fire))
        listening.enter_context(listen(AssignmentChanged, changed.fire))
        for bot_id in peek(partial(channels.bots_in, channel_id=found)):
            listening.enter_context(listen(AdmissionsMoved, changed.fire, bot_id))
            listening.enter_context(listen(BotChanged, changed.fire, bot_id))
        await changed.until(lambda: peek(progress) is not Progress.WORKING)
    return peek(lambda db: Waited(progress(db), timeline.head(db, found)))


def _resolve(db: Db, channel: str) -> ChannelId:
    return channels.get(db, HUMAN, channel).channel_id
