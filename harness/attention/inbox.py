"""The Bot Inbox: a view over Admissions, with no content of its own. Each audience has its part."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from harness.attention.records import (
    WAKING,
    Admission,
    AdmissionHistory,
    AdmissionState,
    Cause,
    Lane,
    Origin,
    SourceClass,
)
from harness.attention.states import SETTLED, Move
from harness.audiences.records import HOME, Audience
from harness.ids import AudienceId, BotId, ChannelId, SourceEventId
from harness.store.transaction import Argument, Db, as_json

LIVE = "admissions INDEXED BY live_admissions WHERE settled_at IS NULL"
OWN = f"{LIVE} AND bot_id = ? AND audience_id = ?"

# The bots that have a live Admission. It leaps from one to the next, however many each has.
_UNSETTLED = f"""
    WITH RECURSIVE leaps (value) AS (
        SELECT '' UNION ALL
        SELECT (SELECT min(bot_id) FROM {LIVE} AND bot_id > value) FROM leaps WHERE value NOTNULL)
    SELECT value FROM leaps"""
_COLUMNS = ", ".join(Admission.__struct_fields__)
_HISTORY = f"SELECT {', '.join(AdmissionHistory.__struct_fields__)} FROM"
# Leaves out the lanes where a group's chatter can pile up without bound.
_IN_HAND = f"""(
    SELECT * FROM {LIVE} AND bot_id = ?1 AND audience_id = ?2
                         AND state IN ('observed', 'retryable', 'needs-repair')
    UNION ALL SELECT * FROM {LIVE} AND bot_id = ?1 AND audience_id = ?2 AND state = 'pending'
                                   AND lane IN ('steer', 'direct', 'ready', 'ride', 'held')
)"""


class Queue(NamedTuple):
    state: AdmissionState
    lane: Lane
    channel_id: ChannelId
    length: int


def select(db: Db, rows: str, *arguments: Argument) -> list[Admission]:
    """Oldest first."""
    found = db.all(Admission, f"SELECT {_COLUMNS} FROM {rows}", *arguments)
    return sorted(found, key=lambda admission: admission.source_event_id)


def history(db: Db, bot_id: BotId, source_event_id: int) -> AdmissionHistory | None:
    found = _histories(
        db, "admissions WHERE bot_id = ? AND source_event_id = ?", bot_id, source_event_id
    )
    return found[0] if found else None


def was_refused(db: Db, admission: Admission) -> bool:
    """Whether it is ignored because the model's server refuses it."""
    sql = "SELECT decision FROM admissions WHERE bot_id = ? AND source_event_id = ?"
    return bool(db.value(sql, admission.bot_id, admission.source_event_id) == Move.REFUSE.name)


def among(db: Db, bot_id: BotId, ids: Iterable[int]) -> list[Admission]:
    return select(
        db,
        "admissions WHERE bot_id = ? AND source_event_id IN (SELECT value FROM json_each(?))",
        bot_id,
        as_json(list(ids)),
    )


def read_with(db: Db, bot_id: BotId, source_event_id: int) -> list[Admission]:
    """What the turn that observed this also observed, as far as it arrived near it."""
    return select(
        db,
        """admissions WHERE bot_id = ?1 AND source_event_id BETWEEN ?2 - 500 AND ?2 + 500
           AND (session_id, turn) = (SELECT session_id, turn FROM admissions
                                     WHERE bot_id = ?1 AND source_event_id = ?2)""",
        bot_id,
        source_event_id,
    )


def recipients(db: Db, source_event_id: int, bot_ids: Iterable[BotId]) -> list[BotId]:
    return db.column(
        """SELECT bot_id FROM admissions
           WHERE bot_id IN (SELECT value FROM json_each(?)) AND source_event_id = ?""",
        as_json(list(bot_ids)),
        source_event_id,
    )


def all_recipients(db: Db, source_event_id: int) -> list[BotId]:
    """One lookup for each bot. An index for this rare question would cost every send."""
    return db.column(
        """SELECT bot_id FROM bots CROSS JOIN admissions USING (bot_id) WHERE source_event_id = ?
           AND bot_id NOT IN (SELECT bot_id FROM bots WHERE paused = 'deleted')""",
        source_event_id,
    )


def live(db: Db, audience: Audience, state: AdmissionState) -> list[Admission]:
    """All in a state that only a few can be in at once, so not `pending`."""
    return select(db, f"{OWN} AND state = ?", *audience, state)


def observed(db: Db, audience: Audience) -> list[Admission]:
    """What the open turn has read."""
    return live(db, audience, AdmissionState.OBSERVED)


def in_any_audience(db: Db, bot_id: BotId, state: AdmissionState) -> list[Admission]:
    return select(db, f"{LIVE} AND bot_id = ? AND state = ?", bot_id, state)


def has_any(db: Db, bot_id: BotId, state: AdmissionState) -> bool:
    """In any audience."""
    return bool(
        db.value(f"SELECT 1 FROM {LIVE} AND bot_id = ? AND state = ? LIMIT 1", bot_id, state)
    )


def queues(db: Db, audience: Audience) -> list[Queue]:
    """What the next harvest has to choose from, and whether a retry is due."""
    rows = db.rows(
        f"""SELECT state, lane, channel_id, count(*) FROM {OWN}
            AND state IN ('pending', 'retryable') AND lane IN ('steer', 'direct', 'ready', 'ride')
            GROUP BY state, lane, channel_id""",
        *audience,
    )
    return [Queue(AdmissionState(state), Lane(lane), *rest) for state, lane, *rest in rows]


def queued(
    db: Db,
    audience: Audience,
    lane: Lane,
    channel_id: ChannelId,
    limit: int,
    *,
    newest: bool = False,
) -> list[Admission]:
    return select(
        db,
        f"""{OWN} AND state = 'pending' AND lane = ? AND channel_id = ?
            ORDER BY source_event_id {"DESC" if newest else ""} LIMIT ?""",
        *audience,
        lane,
        channel_id,
        limit,
    )


def count_lanes(
    db: Db, audience: Audience, lanes: Sequence[Lane], channel_id: ChannelId, at_most: int
) -> dict[Lane, int]:
    """The length of each of these lanes that is not empty, counting no further than `at_most`."""
    where = "lane = value AND bot_id = ? AND audience_id = ?"
    rows = _count_each(db, where, lanes, audience, channel_id, at_most)
    return {Lane(lane): count for lane, count in rows if count}


def count_gathered(
    db: Db, bot_ids: Sequence[BotId], cause: Cause, at_most: int
) -> list[tuple[BotId, int]]:
    """The length of each bot's digest, counting no further than `at_most`."""
    where, same = (
        "bot_id = value AND lane = ? AND audience_id = ?",
        (Lane.DIGEST, cause.audience_id),
    )
    return _count_each(db, where, bot_ids, same, cause.channel_id, at_most)


def _count_each(
    db: Db,
    where: str,
    values: Sequence[str],
    same: Sequence[str],
    channel_id: ChannelId,
    at_most: int,
) -> list[tuple[Any, int]]:
    """Pending Admissions, for each `value`. `same` are the parameters in `where`."""
    return db.rows(
        f"""SELECT value, (SELECT count(*) FROM (
                               SELECT 1 FROM {LIVE} AND state = 'pending' AND {where}
                               AND channel_id = ? LIMIT ?))
            FROM json_each(?)""",
        *same,
        channel_id,
        at_most,
        as_json(values),
    )


def backlog(db: Db, bot_id: BotId, audience_id: AudienceId | None) -> tuple[int, int]:
    """How many items ask a guest or a member for a turn, or all of them, and their characters."""
    ((count, size),) = db.rows(
        f"""SELECT count(*), total(size) FROM admissions INDEXED BY backlog_of_visitors
            WHERE settled_at IS NULL AND ready_at IS NOT NULL AND audience_id != 'home'
            AND bot_id = ? AND {"audience_id = ?" if audience_id else "? IS NULL"}""",
        bot_id,
        audience_id,
    )
    return count, int(size)


def pending_about(db: Db, audience: Audience, subject: str) -> list[Admission]:
    return select(db, f"{_IN_HAND} WHERE state = 'pending' AND subject = ?3", *audience, subject)


def live_subjects(db: Db, audience: Audience) -> list[str]:
    sql = f"SELECT DISTINCT subject FROM {_IN_HAND} WHERE subject IS NOT NULL"
    return db.column(sql, *audience)


def rooted_in(db: Db, audience: Audience, root_id: SourceEventId) -> list[Admission]:
    """What one root has caused that the bot is, or should be, dealing with."""
    return select(db, f"{_IN_HAND} WHERE root_id = ?3", *audience, root_id)


def caused_by(db: Db, first: AdmissionHistory) -> list[AdmissionHistory]:
    """What has come of the turn that read it. This reads all that the bot has got since."""
    return _histories(
        db,
        "admissions WHERE bot_id = ? AND source_event_id > ? AND root_id = ? AND origin != ?",
        first.bot_id,
        first.source_event_id,
        first.turn_root_id or first.root_id,
        Origin.HUMAN,
    )


def newest(
    db: Db, bot_id: BotId, state: AdmissionState | None, before: int, limit: int
) -> list[AdmissionHistory]:
    few = state not in (None, AdmissionState.PENDING, *SETTLED)
    return _histories(
        db,
        f"""{LIVE if few else "admissions WHERE true"} AND bot_id = ?1
            AND {"state = ?2" if state else "?2 IS NULL"}
            AND source_event_id < ?3 ORDER BY source_event_id DESC LIMIT ?4""",
        bot_id,
        state,
        before,
        limit,
    )


def needing_repair(db: Db) -> list[Admission]:
    return select(db, "admissions INDEXED BY doubtful_admissions WHERE state = 'needs-repair'")


def is_ready(db: Db, audience: Audience) -> bool:
    return any(queue.lane in WAKING for queue in queues(db, audience))


def is_steering(db: Db, audience: Audience) -> bool:
    """Whether anything asks to join the open turn."""
    sql = f"SELECT 1 FROM {OWN} AND state = 'pending' AND lane = 'steer' LIMIT 1"
    return bool(db.value(sql, *audience))


def with_any(db: Db, state: AdmissionState) -> list[BotId]:
    return db.column(
        f"{_UNSETTLED} WHERE EXISTS (SELECT 1 FROM {LIVE} AND bot_id = value AND state = ?)", state
    )


def with_work(db: Db, bot_id: BotId | None = None) -> list[Audience]:
    """Those with something that asks for a turn, or with a turn left open. `home` comes first."""
    own = f"SELECT 1 FROM {LIVE} AND bot_id = bot AND audience_id = audience"
    rows = db.rows(
        f"""WITH some (bot) AS ({"SELECT ?" if bot_id else f"{_UNSETTLED} WHERE ? IS NULL"})
            SELECT bot, audience FROM (
                SELECT bot, '{HOME}' AS audience FROM some UNION ALL
                SELECT bot, audience_id FROM some CROSS JOIN audiences ON bot_id = bot)
            WHERE EXISTS ({own} AND state = 'observed')
               OR EXISTS ({own} AND state IN ('pending', 'retryable')
                                AND lane IN ('steer', 'direct', 'ready'))""",
        bot_id,
    )
    return [Audience(bot, AudienceId(audience_id)) for bot, audience_id in rows]


def causes(observed: Sequence[Admission]) -> Sequence[Admission]:
    """The inputs that asked for a turn, as opposed to those that came along."""
    return [admission for admission in observed if admission.ready_at is not None] or observed


def working_for(db: Db, audience: Audience) -> ChannelId | None:
    """The Channel that the open turn goes back to."""
    read = observed(db, audience)
    return cause_of(read).channel_id if read else None


def cause_of(observed: Sequence[Admission]) -> Cause:
    """A turn goes back to the Human's newest input, else another person's, else its deepest."""
    return max(
        causes(observed),
        key=lambda a: (
            a.origin is Origin.HUMAN,
            a.origin is Origin.PERSON,
            a.hop,
            a.source_event_id,
        ),
    ).cause


def _histories(db: Db, rows: str, *arguments: Argument) -> list[AdmissionHistory]:
    found = db.all(dict[str, Any], f"{_HISTORY} {rows}", *arguments)
    for row in found:
        row["grounds"] = msgspec.json.decode(row["grounds"])
    return msgspec.convert(found, list[AdmissionHistory])


def turns_by_source(db: Db, bot_id: BotId, first_event_id: int) -> dict[SourceClass, int]:
    """How many turns each class has asked for. What only rode along asked for none."""
    rows = db.rows(
        """SELECT source_class, count(DISTINCT session_id || ' ' || turn) FROM admissions
           WHERE bot_id = ? AND source_event_id >= ? AND ready_at NOT NULL AND turn NOT NULL
           GROUP BY 1 ORDER BY 2 DESC, 1""",
        bot_id,
        first_event_id,
    )
    return {SourceClass(name): turns for name, turns in rows}
