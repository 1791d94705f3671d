"""A firing, and the deadline of the next, commit together: so each fires once across restarts."""

from msgspec import Struct, json

from harness import cursors, times
from harness.attention import inbox, moves
from harness.attention.records import Admission, AdmissionState, Editor, Origin, SourceClass
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal, require_name, require_text
from harness.ids import BotId, ChannelId, SourceEventId, mint
from harness.messaging import channels, sources
from harness.messaging.sources import Initiator
from harness.quoting import clip
from harness.schedules import timing
from harness.schedules.records import Schedule, ScheduleList, Timing
from harness.sessions import ownership
from harness.sessions.events import FailureCode
from harness.store.transaction import Db, Fact, Tx

MAX_SCHEDULES = 100
MAX_OF_VISITORS = 10  # For each guest or member.
MAX_TEXT_CHARACTERS = 4000

_SELECT = f"SELECT {', '.join(Schedule.__struct_fields__)} FROM schedules"
_OWN = "bot_id = ? AND audience_id = ?"
_SOONEST = f"coalesce(next_at, {cursors.END}), schedule_id"
_LATE_SECONDS = 120
_CORRECTION_SECONDS = 3 * 3600
_FIRED = "schedule-fired: this text was set earlier and is due now. Act on it; do not schedule it."


class ScheduleChanged(Fact, frozen=True):
    bot_id: BotId


class Firing(Struct, frozen=True, omit_defaults=True):
    """The `about` of a firing's Source Event."""

    event: str
    name: str
    set_by: Editor
    was_due: str | None = None  # If it fires late.
    missed: int = 0
    asked_in: SourceEventId | None = None  # See `sources.asked_in`.


def create(
    tx: Tx,
    owner: Audience,
    editor: Editor,
    name: str | None,
    text: str,
    when: Timing,
    channel_id: ChannelId,
    asked_in: SourceEventId | None = None,
) -> Schedule:
    """A name that is in use replaces that schedule, so asking twice does not make two."""
    require_text(MAX_TEXT_CHARACTERS, text, "The schedule's text")
    schedule_id = mint("sch")
    name = name or schedule_id
    require_name(name, "The schedule's name")
    if namesake := find(tx, owner, name):
        remove(tx, namesake, editor)
    tx.run(f"DELETE FROM schedules WHERE {_OWN} AND next_at IS NULL AND NOT paused", *owner)
    if len(of(tx, owner)) >= (most := MAX_SCHEDULES if owner.is_home else MAX_OF_VISITORS):
        raise Refusal("too-large", f"There can be {most} schedules. Delete one first.")
    tx.insert(
        "schedules",
        schedule_id=schedule_id,
        bot_id=owner.bot_id,
        audience_id=owner.audience_id,
        name=name,
        channel_id=channel_id,
        editor=editor,
        at=when.at,
        every_seconds=when.every_seconds,
        cron=when.cron,
        time_zone=when.time_zone,
        text=text,
        asked_in=asked_in,
    )
    return set_paused(tx, get(tx, schedule_id), paused=False)


def update(
    tx: Tx, schedule: Schedule, name: str | None, text: str | None, when: Timing | None
) -> Schedule:
    """One of `home` is the Human's from then on. It keeps its id, its counts and any pause."""
    name = schedule.name if name is None else name or schedule.schedule_id
    text = schedule.text if text is None else text
    require_name(name, "The schedule's name")
    require_text(MAX_TEXT_CHARACTERS, text, "The schedule's text")
    if find(tx, schedule.audience, name) not in (None, schedule):
        raise Refusal("conflict", "Another schedule has that name. Choose a different one.")
    times_of = when or schedule
    tx.run(
        """UPDATE schedules SET name = ?, text = ?, editor = ?, at = ?, every_seconds = ?, cron = ?,
                                time_zone = ? WHERE schedule_id = ?""",
        name,
        text,
        Editor.HUMAN if schedule.audience.is_home else schedule.editor,
        times_of.at,
        times_of.every_seconds,
        times_of.cron,
        times_of.time_zone,
        schedule.schedule_id,
    )
    tx.publish(ScheduleChanged(schedule.bot_id))
    edited = get(tx, schedule.schedule_id)
    return set_paused(tx, edited, paused=edited.paused) if when else edited


def get(db: Db, id_or_name: str, owner: Audience | None = None) -> Schedule:
    """A name needs `owner`, and with it no other's schedules exist."""
    if schedule := find(db, owner, id_or_name):
        return schedule
    raise Refusal("not-found", f"There is no schedule {clip(id_or_name, 80)!r}. List them.")


def of(db: Db, owner: Audience) -> list[Schedule]:
    """Soonest first."""
    return db.all(Schedule, f"{_SELECT} WHERE {_OWN} ORDER BY {_SOONEST}", *owner)


def in_any_audience(db: Db, bot_id: BotId) -> list[Schedule]:
    return db.all(Schedule, f"{_SELECT} WHERE bot_id = ?", bot_id)


def set_from_outside(db: Db) -> list[Schedule]:
    """Those of any bot's `home` that it set in a turn for a conversation of another platform."""
    return db.all(Schedule, f"{_SELECT} WHERE audience_id = 'home' AND channel_id GLOB 'ext_*'")


def has_any(db: Db, owner: Audience) -> bool:
    return bool(db.value(f"SELECT 1 FROM schedules WHERE {_OWN} LIMIT 1", *owner))


def page(db: Db, bot_id: BotId | None, limit: int, cursor: str | None) -> ScheduleList:
    query = f"schedules {bot_id}"
    after = cursors.decode(cursor, query, tuple[float, str]) if cursor else (0, "")
    found = db.all(
        Schedule,
        f"""{_SELECT} WHERE {"bot_id = ?" if bot_id else "? IS NULL"}
            AND ({_SOONEST}) > (?, ?)
            ORDER BY {_SOONEST} LIMIT ?""",
        bot_id,
        *after,
        limit + 1,
    )
    return ScheduleList(
        *cursors.cut(found, limit, query, lambda s: (s.next_at or cursors.END, s.schedule_id))
    )


def is_firing(db: Db, source_event_id: SourceEventId) -> bool:
    event = sources.get(db, source_event_id)
    return event.channel_id is None and json.decode(event.about).get("event") == _FIRED


def remove(tx: Tx, schedule: Schedule, editor: Editor) -> None:
    if editor is Editor.BOT and schedule.editor is Editor.HUMAN:
        raise Refusal("set-by-human", "The Human set this schedule. Ask them to change it.")
    tx.run("DELETE FROM schedules WHERE schedule_id = ?", schedule.schedule_id)
    DUE.clear(tx, schedule.schedule_id)
    tx.publish(ScheduleChanged(schedule.bot_id))


def set_paused(tx: Tx, schedule: Schedule, *, paused: bool) -> Schedule:
    """Slots that pass during a pause are not made up for. A one-off then counts as missed."""
    if not paused and not audiences.is_open(tx, schedule.audience):
        raise Refusal("conflict", "The conversation that set this schedule has lost its access.")
    next_at = None if paused else timing.next_after(schedule, tx.now)
    slept_through = schedule.paused and not (paused or next_at or schedule.has_run)
    tx.run(
        """UPDATE schedules SET paused = ?, next_at = ?, missed = max(missed, ?)
           WHERE schedule_id = ?""",
        paused,
        next_at,
        slept_through,
        schedule.schedule_id,
    )
    if next_at is None:
        DUE.clear(tx, schedule.schedule_id)
    else:
        DUE.set(tx, schedule.schedule_id, next_at)
    tx.publish(ScheduleChanged(schedule.bot_id))
    return get(tx, schedule.schedule_id)


def hand_to_human(tx: Tx, schedule: Schedule) -> None:
    """It is paused, and if they resume it, it is answered in their DM."""
    sql = "UPDATE schedules SET channel_id = ?, asked_in = NULL WHERE schedule_id = ?"
    tx.run(sql, bots.dm_id(schedule.bot_id), schedule.schedule_id)
    set_paused(tx, schedule, paused=True)


def _fire(tx: Tx, schedule_id: str) -> None:
    """Slots missed while the host was down, or the last firing lay unread, collapse into one."""
    schedule = get(tx, schedule_id)
    assert schedule.next_at is not None
    missed = timing.slots_passed(schedule, schedule.next_at, tx.now)
    if last := _unread_firing(tx, schedule):
        if last.state is AdmissionState.RETRYABLE:
            moves.retry(tx, [last])  # The bot's own retries come to an end; a schedule's do not.
        tx.run(
            "UPDATE schedules SET missed = missed + ? WHERE schedule_id = ?",
            missed + 1,
            schedule_id,
        )
    else:
        tx.run(
            """UPDATE schedules
               SET fired = fired + 1, missed = missed + ?, last_fired_at = ?, last_event_id = ?
               WHERE schedule_id = ?""",
            missed,
            tx.now,
            _admit(tx, schedule, schedule.next_at, missed),
            schedule_id,
        )
    set_paused(tx, schedule, paused=False)


def _replan(tx: Tx, schedule_id: str, jump: float, wait: float) -> None:
    """The clock was put back. After a small jump a slot that has fired does not come again."""
    schedule = get(tx, schedule_id)
    if jump < min(wait, _CORRECTION_SECONDS):
        return
    start, every = schedule.at, schedule.every_seconds
    # An interval that had begun goes on, to the same beat.
    if start and every and start > tx.now and wait <= every + 1:
        start = tx.now + (start - tx.now) % every
        tx.run("UPDATE schedules SET at = ? WHERE schedule_id = ?", start, schedule_id)
    set_paused(tx, get(tx, schedule_id), paused=False)


def _admit(tx: Tx, schedule: Schedule, due_at: float, missed: int) -> int:
    bot_id, late = schedule.bot_id, tx.now - due_at > _LATE_SECONDS
    about = Firing(
        _FIRED,
        schedule.name,
        schedule.editor,
        was_due=times.moment(due_at, times.zone(schedule.time_zone)) if late else None,
        missed=missed,
        asked_in=schedule.asked_in,
    )
    channel_id = schedule.channel_id
    if schedule.audience.is_home and not channels.find(tx, channels.as_author(bot_id), channel_id):
        channel_id = bots.get(tx, bot_id).dm_channel_id
    clock = Initiator(Origin.CLOCK, audience_id=schedule.audience_id)
    return sources.tell(tx, bot_id, SourceClass.SCHEDULE, clock, channel_id, about, schedule.text)


def _unread_firing(db: Db, schedule: Schedule) -> Admission | None:
    """The last one, if no model has had it. After any other failure, each slot is a new attempt."""
    unread = [AdmissionState.PENDING]
    session_id = ownership.orchestrator(db, schedule.audience).session_id
    if ownership.last_failure(db, session_id) == FailureCode.MODEL_UNREACHABLE:
        unread += [AdmissionState.RETRYABLE, AdmissionState.OBSERVED]
    last = db.column(
        "SELECT last_event_id FROM schedules WHERE schedule_id = ?", schedule.schedule_id
    )
    return next((a for a in inbox.among(db, schedule.bot_id, last) if a.state in unread), None)


def find(db: Db, owner: Audience | None, id_or_name: str) -> Schedule | None:
    if owner is None:
        return db.one(Schedule, f"{_SELECT} WHERE schedule_id = ?", id_or_name)
    sql = f"{_SELECT} WHERE {_OWN} AND ? IN (schedule_id, name)"
    return db.one(Schedule, sql, *owner, id_or_name)


DUE = Deadline("schedule", _fire, _replan)
