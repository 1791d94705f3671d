from functools import partial
from typing import Annotated

import msgspec

from gateway.protocol import Overview
from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.bots import registry as bots
from harness.human_inbox import bot_status
from harness.overview import today, trends
from harness.overview.trends import Trends

methods = Methods()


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
async def overview_trends(
    peer: Peer, *, days: Annotated[int, msgspec.Meta(ge=1, le=trends.MAX_DAYS)] = 7
) -> Trends:
    """Messages and Memory commits of the last days, by day and by Channel or bot."""
    runtime = peer.runtime
    bounds = runtime.database.peek(partial(trends.midnights, days=days, now=runtime.now()))
    everyone = list(await runtime.database.query(bots.pauses))
    commit_times = await peer.hub.commits.since(runtime.memories, everyone, bounds[0])
    return await runtime.database.query(lambda db: trends.over(db, bounds, commit_times))
