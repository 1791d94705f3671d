"""What one bot or group has done: in all, and on each day of the last 26 weeks."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta

from harness import times
from harness.assignments import directory
from harness.attention import inbox
from harness.ids import BotId, ChannelId
from harness.messaging import counts, sources
from harness.overview.records import AuthorCount, BotStatistics, GroupStatistics, Tally, Wakes
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.usage import ledger

WEEKS = 26


def of_bot(db: Db, bot_id: BotId, commit_times: list[int] | None, now: float) -> BotStatistics:
    since, until = _period(db, now)
    zone, spent = settings.zone(db), ledger.by_day(db, bot_id)
    tokens = {
        day: each.input_tokens + each.output_tokens + each.estimated_tokens
        for day, each in spent.items()
    }
    # A clone's commit can bear any date.
    commits = Counter(times.day(min(at, now), zone) for at in commit_times or ())
    return BotStatistics(
        since,
        until,
        messages=_tally(counts.by_day(db, bot_id), since),
        tokens=_tally(tokens, since),
        tokens_estimated=any(each.unreported_calls for each in spent.values()),
        commits=None if commit_times is None else _tally(commits, since),
        assignments=directory.count(db, bot_id),
    )


def of_group(db: Db, channel_id: ChannelId, now: float) -> GroupStatistics:
    since, until = _period(db, now)
    authors = [AuthorCount(*each) for each in counts.by_author(db, channel_id, since)]
    return GroupStatistics(since, until, _tally(counts.by_day(db, channel_id), since), authors)


def wakes(db: Db, bot_id: BotId, days: int, now: float) -> Wakes:
    start = times.midnight(now, settings.zone(db), days_on=1 - days)
    return Wakes(inbox.turns_by_source(db, bot_id, sources.first_id_since(db, start)))


def _period(db: Db, now: float) -> tuple[str, str]:
    today = date.fromisoformat(times.day(now, settings.zone(db)))
    return str(today - timedelta(days=today.weekday(), weeks=WEEKS - 1)), str(today)


def _tally(by_day: Mapping[str, int], since: str) -> Tally:
    return Tally(sum(by_day.values()), {d: n for d, n in by_day.items() if n and d >= since})
