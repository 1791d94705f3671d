"""Today at a glance."""

from collections import Counter

from harness import times
from harness.bots import registry as bots
from harness.human_inbox import items
from harness.human_inbox.records import HumanItem
from harness.ids import BotId, ChannelId
from harness.messaging import channels, sources
from harness.messaging.records import HUMAN, AuthorKind
from harness.orchestration import outages, pauses
from harness.overview.records import BotDay, ChannelDay, Today
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.usage import ledger
from harness.usage.records import Spending


def so_far(db: Db, now: float) -> Today:
    zone = settings.zone(db)
    day, needed = times.day(now, zone), items.needing_action(db)
    counts = items.counts(db, needed)
    return Today(day, counts, _bots(db, day, needed), _channels(db, times.midnight(now, zone)))


def _bots(db: Db, day: str, needed: list[HumanItem]) -> list[BotDay]:
    spent = ledger.by_bot(db, day)
    waiting = Counter(item.bot_id for item in needed if item.bot_id)
    days = []
    listed = {*spent, *waiting, *(bot.bot_id for bot in bots.paused(db))}
    for bot in outages.attached(db, bots.get_all(db, {*listed, *outages.affected(db)})):
        if not (bot.outage or bot.bot_id in listed):
            continue
        bot_id, spending = bot.bot_id, spent.get(bot.bot_id, Spending())
        limits = (spending.counted, pauses.budget(db, bot), bot.outage)
        days.append(BotDay(bot_id, bot.name, bot.paused, waiting[bot_id], spending, *limits))
    return sorted(days, key=lambda each: (-each.needs_action, -each.counted_tokens, each.name))


def _channels(db: Db, since: float) -> list[ChannelDay]:
    by_human: Counter[ChannelId] = Counter()
    by_bots: dict[ChannelId, dict[BotId, int]] = {}
    for channel_id, kind, author_id, count in sources.count_messages(db, since):
        if kind is AuthorKind.HUMAN:
            by_human[channel_id] = count
        elif kind is AuthorKind.BOT:
            by_bots.setdefault(channel_id, {})[BotId(author_id)] = count
    days = [
        ChannelDay(c.channel_id, c.name, by_human[c.channel_id], by_bots.get(c.channel_id, {}))
        for c in channels.joined_among(db, HUMAN, {*by_human, *by_bots})
    ]
    return sorted(days, key=lambda d: (-d.human_messages - sum(d.bot_messages.values()), d.name))
