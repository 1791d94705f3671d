from typing import Annotated

from msgspec import Meta, structs

from gateway.protocol import Done
from gateway.rpc.registry import BotRef, ChannelRef, Cursor, Limit, Methods
from harness import times
from harness.attention.records import Editor
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.messaging import channels
from harness.messaging.records import HUMAN
from harness.schedules import calendar, timing
from harness.schedules.records import LONGEST_SECONDS, Schedule, ScheduleList
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Db, Tx

methods = Methods()

_Seconds = Annotated[float, Meta(ge=1, le=LONGEST_SECONDS)]
ScheduleRef = Annotated[str, about("Its id; with `bot_id`, also its name.")]


@methods.add("schedule.create")
def schedule_create(
    tx: Tx,
    *,
    bot_id: BotRef,
    text: Annotated[str, about("What the bot is to do at each firing.")],
    name: Annotated[str | None, about("Using a name again replaces that schedule.")] = None,
    at: Annotated[
        str | None, about("ISO 8601, or as `18:00`, `in 20 minutes` or `every friday 9am`.")
    ] = None,
    in_seconds: _Seconds | None = None,
    every_seconds: _Seconds | None = None,
    cron: Annotated[str | None, about("Five fields, or a nickname such as `@daily`.")] = None,
    time_zone: Annotated[
        str | None, about("An IANA name, or as `UTC+8`; by default the profile's.")
    ] = None,
    channel_id: Annotated[ChannelRef | None, about("Where it answers; by default its DM.")] = None,
    paused: bool = False,
) -> Schedule:
    """Wake a bot once (`at` or `in_seconds`), at an interval, or by `cron`."""
    bot = bots.get(tx, bot_id)
    channel = channels.get(tx, HUMAN, channel_id or bot.dm_channel_id)
    if bot.bot_id not in channels.bots_in(tx, channel.channel_id):
        raise Refusal("not-found", f"{bot.name} is not in that Channel.")
    zone = time_zone or str(settings.zone(tx))
    when = timing.parse(
        tx.now, zone, at=at, in_seconds=in_seconds, every_seconds=every_seconds, cron=cron
    )
    made = calendar.create(
        tx, Audience(bot.bot_id), Editor.HUMAN, name, text, when, channel.channel_id
    )
    return calendar.set_paused(tx, made, paused=True) if paused else made


@methods.add("schedule.update")
def schedule_update(
    tx: Tx,
    *,
    schedule_id: ScheduleRef,
    bot_id: BotRef | None = None,
    text: str | None = None,
    name: Annotated[str | None, about("Empty takes its name away.")] = None,
    at: str | None = None,
    in_seconds: _Seconds | None = None,
    every_seconds: _Seconds | None = None,
    cron: str | None = None,
    time_zone: Annotated[str | None, about("By default the one that it has.")] = None,
) -> Schedule:
    """Edit a schedule. Times are given as for `schedule.create`, and what is left out stays."""
    schedule, when = _resolve(tx, schedule_id, bot_id), None
    zone = time_zone or schedule.time_zone
    if any(each is not None for each in (at, in_seconds, every_seconds, cron)):
        when = timing.parse(
            tx.now, zone, at=at, in_seconds=in_seconds, every_seconds=every_seconds, cron=cron
        )
    elif zone != schedule.time_zone:
        when = structs.replace(schedule, time_zone=str(times.zone(zone)))
    return calendar.update(tx, schedule, name, text, when)


@methods.add("schedule.list")
def schedule_list(
    db: Db, *, bot_id: BotRef | None = None, limit: Limit = 200, cursor: Cursor = None
) -> ScheduleList:
    """Schedules, soonest first."""
    return calendar.page(db, bots.get(db, bot_id).bot_id if bot_id else None, limit, cursor)


@methods.add("schedule.pause")
def schedule_pause(
    tx: Tx, *, schedule_id: ScheduleRef, bot_id: BotRef | None = None, paused: bool = True
) -> Schedule:
    """Pause a schedule, or resume it. Slots that pass meanwhile are not made up for."""
    return calendar.set_paused(tx, _resolve(tx, schedule_id, bot_id), paused=paused)


@methods.add("schedule.delete")
def schedule_delete(tx: Tx, *, schedule_id: ScheduleRef, bot_id: BotRef | None = None) -> Done:
    """Delete a schedule, whoever set it."""
    calendar.remove(tx, _resolve(tx, schedule_id, bot_id), Editor.HUMAN)
    return Done()


def _resolve(db: Db, schedule: str, bot: str | None) -> Schedule:
    """By its id, it may be any audience's. A name is one of `home`."""
    owner = Audience(bots.get(db, bot).bot_id) if bot else None
    found = calendar.find(db, None, schedule)
    if found and owner and found.bot_id == owner.bot_id:
        return found
    return calendar.get(db, schedule, owner)
