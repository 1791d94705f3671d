from functools import partial
from typing import Annotated

import msgspec

from gateway.protocol import Done, Overview
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, ChannelRef, Cursor, Limit, Methods
from harness.bots import registry as bots
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.oversight import human_inbox, overview, standing, trends, why
from harness.oversight.records import Category, Counts, HumanPage, Why
from harness.oversight.trends import Trends
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()


@methods.add("human_inbox.list")
def human_inbox_list(
    db: Db,
    *,
    category: Category = Category.ACTION,
    bot_id: BotRef | None = None,
    channel_id: ChannelRef | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> HumanPage:
    """What needs action comes longest wait first; the other categories come newest first."""
    bot = bots.get(db, bot_id).bot_id if bot_id else None
    channel = channels.get(db, HUMAN, channel_id).channel_id if channel_id else None
    return human_inbox.page(db, category, bot, channel, limit, cursor)


@methods.add("human_inbox.counts")
def human_inbox_counts(db: Db) -> Counts:
    """The numbers for a badge."""
    return human_inbox.counts(db)


@methods.add("human_inbox.act")
def human_inbox_act(
    tx: Tx,
    *,
    item_id: str,
    action: Annotated[str, about("One of the item's `actions`.")],
    text: Annotated[str | None, about("For `answer` and `reply`.")] = None,
) -> Done:
    """Deal with an item in place. One that is no longer open is `not-found`."""
    human_inbox.act(tx, item_id, action, text)
    return Done()


@methods.add("human_inbox.mark_all_read")
def human_inbox_mark_all_read(tx: Tx) -> Done:
    """Mark every Channel read, and clear what is only for information."""
    human_inbox.mark_all_read(tx)
    return Done()


@methods.add("overview.get")
async def overview_get(peer: Peer) -> Overview:
    """Who is working, who is waiting, and today's messages and tokens."""
    runtime = peer.runtime
    today = await runtime.database.query(partial(overview.today, now=runtime.now()))
    standings = runtime.database.peek(
        lambda db: {each: standing.of(db, each)[each] for each in runtime.activity.busy_bots()}
    )
    working = [runtime.activity.of(*each) for each in standings.items()]
    return Overview(working, today)


@methods.add("overview.trends", background=True)
async def overview_trends(
    peer: Peer, *, days: Annotated[int, msgspec.Meta(ge=1, le=trends.MAX_DAYS)] = 7
) -> Trends:
    """Messages and Memory commits of the last days, by day and by Channel or bot."""
    runtime = peer.runtime
    bounds = runtime.database.peek(partial(trends.midnights, days=days, now=runtime.now()))
    everyone = list(await runtime.database.query(bots.pauses))
    commit_times = await peer.hub.commits.since(runtime, everyone, bounds[0])
    return await runtime.database.query(lambda db: trends.over(db, bounds, commit_times))


@methods.add("message.why")
def message_why(
    db: Db,
    *,
    message_id: str,
    channel_id: Annotated[ChannelRef | None, about("Needed only if the id is in several.")] = None,
) -> Why:
    """For each bot: whether and by which rule it got a message, and what came of it."""
    channel = channels.get(db, HUMAN, channel_id).channel_id if channel_id else None
    return why.explain(db, message_id, channel)
