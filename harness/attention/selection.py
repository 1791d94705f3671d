"""Which Admissions one harvest takes. What it leaves stays pending for the next."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from harness.attention import inbox
from harness.attention.inbox import Queue
from harness.attention.records import WAKING, Admission, AdmissionState, Lane
from harness.audiences.records import Audience
from harness.ids import ChannelId
from harness.store.transaction import Db

MAX_PER_CHANNEL = 100
BUDGET_CHARACTERS = 24_000
FRAMING_CHARACTERS = 60  # What each item costs besides its text.
COUNTED_AT_MOST = 1000
_NEARBY = 10

_CONTEXT = (Lane.DIGEST, Lane.HELD, Lane.CONTEXT)


class HarvestSelection(NamedTuple):
    taken: dict[ChannelId, list[Admission]]  # Oldest first in each.
    left_out: dict[ChannelId, int]


def select(
    db: Db, audience: Audience, queues: Sequence[Queue], turn: int, window: int
) -> HarvestSelection:
    """`window` is the model's, in tokens. A small one gets a smaller budget."""
    lengths: dict[ChannelId, dict[Lane, int]] = {}
    for queue in queues:
        if queue.state is AdmissionState.PENDING:
            lengths.setdefault(queue.channel_id, {})[queue.lane] = queue.length
    for channel_id, lanes in lengths.items():
        if not lanes.keys().isdisjoint(WAKING):
            lanes |= inbox.count_lanes(db, audience, _CONTEXT, channel_id, COUNTED_AT_MOST)
    taken = share(
        {channel: _candidates(db, audience, channel, lanes) for channel, lanes in lengths.items()},
        turn,
        min(BUDGET_CHARACTERS, window // 4),
    )
    left_out = {c: sum(lanes.values()) - len(taken.get(c, ())) for c, lanes in lengths.items()}
    return HarvestSelection(taken, {channel: count for channel, count in left_out.items() if count})


def share(
    candidates: Mapping[ChannelId, Sequence[Admission]], turn: int, room: int
) -> dict[ChannelId, list[Admission]]:
    """Let the Channels take turns at the budget, each choosing its own candidates in order.

    The first choice always fits, however long it is, and another Channel has it each turn. So every
    harvest makes progress, and no Channel waits for ever.
    """
    order = list(candidates)
    first = turn % len(order) if order else 0
    taken: dict[ChannelId, list[Admission]] = {}
    full: set[ChannelId] = set()
    for choices in zip_longest(*(candidates[each] for each in order[first:] + order[:first])):
        for admission in choices:
            if admission is None or admission.channel_id in full:
                continue
            cost = admission.size + FRAMING_CHARACTERS
            if cost > room and taken:
                full.add(admission.channel_id)
            else:
                taken.setdefault(admission.channel_id, []).append(admission)
                room -= cost
    for admissions in taken.values():
        admissions.sort(key=lambda admission: admission.source_event_id)
    return taken


def _candidates(
    db: Db, audience: Audience, channel_id: ChannelId, lanes: Mapping[Lane, int]
) -> list[Admission]:
    """By preference: what addresses the bot, what was said just before, then the oldest."""

    def merged(wanted: Sequence[Lane], limit: int, newest: bool = False) -> list[Admission]:
        found = [
            admission
            for lane in wanted
            if lane in lanes
            for admission in inbox.queued(db, audience, lane, channel_id, limit, newest=newest)
        ]
        return sorted(found, key=lambda a: a.source_event_id, reverse=newest)[:limit]

    ranked = merged((Lane.STEER, Lane.DIRECT), MAX_PER_CHANNEL)
    if ranked:
        ranked += merged((Lane.READY, *_CONTEXT), _NEARBY, newest=True)
    ranked += merged((Lane.READY,), MAX_PER_CHANNEL)
    ranked += merged((Lane.RIDE, *_CONTEXT), MAX_PER_CHANNEL)
    return list({a.source_event_id: a for a in ranked}.values())[:MAX_PER_CHANNEL]
