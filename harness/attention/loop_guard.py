"""The loop guard: every chain of wakes that no Human or schedule renews comes to an end.

Roots and hops are derived by the Host, and the counts are stored, so neither a model nor a restart
can reset them. What is past a limit is admitted all the same, and held.
"""

from msgspec import Struct

from harness.attention import inbox, moves
from harness.attention.records import WAKING, Admission, Lane, Origin
from harness.attention.triggers import Arrival
from harness.ids import BotId, ChannelId, SourceEventId
from harness.settings import values as settings
from harness.store.transaction import Db, Fact, Tx

_HELD = "admissions INDEXED BY held_admissions WHERE lane = 'held'"


class LoopPaused(Fact, frozen=True):
    root_id: SourceEventId


class PausedLoop(Struct, frozen=True):
    root_id: SourceEventId
    bot_id: BotId
    channel_id: ChannelId
    source_event_id: SourceEventId  # The first that was held.
    held: int


def limit_passed(tx: Tx, bot_id: BotId, arrival: Arrival) -> str | None:
    """Count a wake that `arrival` asks for, or name the setting that forbids it."""
    if arrival.origin in (Origin.HUMAN, Origin.PERSON, Origin.CLOCK):
        return None
    limits, cause = settings.current(tx), arrival.cause
    if arrival.origin is Origin.BOT and cause.hop > limits.hop_limit:
        return "hop_limit"
    key = (cause.root_id, bot_id, arrival.origin)
    rows = tx.rows(
        """SELECT wakes, last_event_id FROM root_wakes
           WHERE root_id = ? AND bot_id = ? AND origin = ?""",
        *key,
    )
    wakes, last_event_id = rows[0] if rows else (0, 0)
    if not any(
        last.lane in (*WAKING, Lane.DIGEST) and last.channel_id == cause.channel_id
        for last in inbox.among(tx, bot_id, [last_event_id])
    ):  # Otherwise it shares a wake that is counted already.
        wakes += 1
        setting = "bot_wakes" if arrival.origin is Origin.BOT else "report_wakes"
        if wakes > getattr(limits, setting):
            return setting
    tx.run(
        """INSERT OR REPLACE INTO root_wakes (root_id, bot_id, origin, wakes, last_event_id)
           VALUES (?, ?, ?, ?, ?)""",
        *key,
        wakes,
        arrival.source_event_id,
    )
    return None


def holds(db: Db, root_id: SourceEventId, source_event_id: int) -> bool:
    sql = f"SELECT 1 FROM {_HELD} AND root_id = ? AND source_event_id = ? LIMIT 1"
    return bool(db.value(sql, root_id, source_event_id))


def paused(db: Db) -> list[PausedLoop]:
    return db.all(
        PausedLoop,
        f"""SELECT root_id, bot_id, channel_id, min(source_event_id) AS source_event_id,
                   count(*) AS held
            FROM {_HELD} GROUP BY root_id""",
    )


def carry_on(tx: Tx, root_id: SourceEventId) -> None:
    """The Human lets a chain go on, with its limits counted afresh."""
    tx.run("DELETE FROM root_wakes WHERE root_id = ?", root_id)
    tx.run(
        """UPDATE admissions INDEXED BY held_admissions SET hop = 0
           WHERE lane = 'held' AND root_id = ?""",
        root_id,
    )
    for admissions in _held_by_bot(tx, root_id):
        moves.requeue(tx, admissions, Lane.DIRECT)


def let_rest(tx: Tx, root_id: SourceEventId) -> None:
    """The Human ends a chain. Its last words stay as context for their Channel."""
    for admissions in _held_by_bot(tx, root_id):
        moves.requeue(tx, admissions, Lane.CONTEXT)


def _held_by_bot(db: Db, root_id: SourceEventId) -> list[list[Admission]]:
    by_bot: dict[BotId, list[Admission]] = {}
    for admission in inbox.select(db, f"{_HELD} AND root_id = ?", root_id):
        by_bot.setdefault(admission.bot_id, []).append(admission)
    return list(by_bot.values())
