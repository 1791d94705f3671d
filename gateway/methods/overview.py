from functools import partial
from typing import Annotated

import msgspec

from actors.host import upkeep
from gateway.protocol import Overview
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, ChannelRef, Methods
from harness.bots import registry as bots
from harness.errors import require
from harness.human_inbox import bot_status
from harness.messaging import channels
from harness.messaging.records import HUMAN, ChannelKind
from harness.overview import today, trends
from harness.overview.records import BotStatistics, GroupStatistics, Wakes
from harness.overview.trends import Trends

methods = Methods()

_Days = Annotated[int, msgspec.Meta(ge=1, le=trends.MAX_DAYS)]


@methods.add("overview.get")
async def overview_get(peer: Peer) -> Overview:
    """Who is working, who is waiting, and today's messages and tokens."""
    runtime = peer.runtime
    so_far = await runtime.database.query(partial(today.so_far, now=runtime.now()))
    statuses = runtime.database.peek(
        lambda db: {each: bot_status.of(db, each)[each] for each in runtime.activity.busy_bots()}
    )
    working = [runtime.activity.of(*each) for each in statuses.items()]
    return Overview(working, so_far)


@methods.add("overview.trends", background=True)
async def overview_trends(peer: Peer, *, days: _Days = 7) -> Trends:
    """Messages and Memory commits of the last days, by day and by Channel or bot."""
    runtime = peer.runtime
    bounds = runtime.database.peek(partial(trends.midnights, days=days, now=runtime.now()))
    everyone = list(await runtime.database.query(bots.pauses))
    commit_times = await peer.hub.commits.since(runtime.memories, everyone, bounds[0])
    return await runtime.database.query(lambda db: trends.over(db, bounds, commit_times))


@methods.add("bot.statistics", background=True)
async def bot_statistics(peer: Peer, *, bot_id: BotRef) -> BotStatistics:
    """A bot's messages, tokens and Memory commits: in all, and by day for 26 weeks."""
    from harness.overview import statistics

    runtime = peer.runtime
    bot = runtime.database.peek(partial(bots.get, id_or_name=bot_id)).bot_id
    commit_times = (await peer.hub.commits.since(runtime.memories, [bot], 0)).get(bot, [])
    await upkeep.count_messages(runtime)
    return await runtime.database.query(
        partial(statistics.of_bot, bot_id=bot, commit_times=commit_times, now=runtime.now())
    )


@methods.add("bot.wakes")
async def bot_wakes(peer: Peer, *, bot_id: BotRef, days: _Days = 7) -> Wakes:
    """How many turns each source has asked of a bot in the last days, the most first."""
    from harness.overview import statistics

    now = peer.runtime.now()
    return await peer.runtime.database.query(
        lambda db: statistics.wakes(db, bots.get(db, bot_id).bot_id, days, now)
    )


@methods.add("group.statistics", background=True)
async def group_statistics(peer: Peer, *, channel_id: ChannelRef) -> GroupStatistics:
    """A group's messages: in all, by author, and by day for 26 weeks."""
    from harness.overview import statistics

    runtime = peer.runtime
    group = runtime.database.peek(lambda db: channels.get(db, HUMAN, channel_id))
    require(group.kind is ChannelKind.GROUP, "That is not a group.")
    await upkeep.count_messages(runtime, group.channel_id)
    return await runtime.database.query(
        partial(statistics.of_group, channel_id=group.channel_id, now=runtime.now())
    )
