"""The Bot Inbox: a view over Admissions, with no content of its own."""

from collections.abc import Sequence

from msgspec import Struct

from harness.attention import policy
from harness.attention.records import Admission, AdmissionState, Delivery, SourceClass, Wake
from harness.attention.states import SETTLED, Move
from harness.ids import BotId, ChannelId, SessionId, SourceEventId
from harness.store.transaction import Db, Fact, Tx, as_json

_COLUMNS = ", ".join(Admission.__struct_fields__)
_LIVE = "admissions INDEXED BY live_admissions WHERE settled_at IS NULL"


class Admitted(Fact, frozen=True):
    """A bot's Inbox holds something new, or something that is due again."""

    bot_id: BotId
    wake: Wake = Wake.NOW
    delivery: Delivery = Delivery.TURN


class AdmissionsMoved(Fact, frozen=True):
    bot_id: BotId


class Cause(Struct, frozen=True):
    """What work goes back to: the Channel that awaits its outcome, and its causal root."""

    channel_id: ChannelId
    root_id: SourceEventId


def admit(
    tx: Tx,
    bot_id: BotId,
    source_event_id: SourceEventId,
    source_class: SourceClass,
    cause: Cause,
    *,
    news: bool = True,
    subject: str | None = None,
) -> None:
    rule = policy.RULES[source_class]
    wake = policy.wake(rule, news=news)
    tx.run(
        """INSERT INTO admissions (bot_id, source_event_id, source_class, channel_id, root_id,
                                   subject, wake, delivery, state, waking)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?)""",
        *(bot_id, source_event_id, source_class, cause.channel_id, cause.root_id),
        *(subject, wake, rule.delivery, wake is Wake.NOW),
    )
    tx.publish(Admitted(bot_id, wake, rule.delivery))


def find(db: Db, bot_id: BotId, source_event_id: int) -> Admission | None:
    return db.one(
        Admission,
        f"SELECT {_COLUMNS} FROM admissions WHERE bot_id = ? AND source_event_id = ?",
        *(bot_id, source_event_id),
    )


def live(db: Db, bot_id: BotId, state: AdmissionState, limit: int = -1) -> list[Admission]:
    """The Admissions in an unsettled `state`, oldest first."""
    return db.all(
        Admission,
        f"""SELECT {_COLUMNS} FROM {_LIVE} AND bot_id = ? AND state = ?
            ORDER BY source_event_id LIMIT ?""",
        *(bot_id, state, limit),
    )


def live_subjects(db: Db, bot_id: BotId) -> list[str]:
    return db.column(
        f"SELECT DISTINCT subject FROM {_LIVE} AND bot_id = ? AND subject IS NOT NULL", bot_id
    )


def rooted_in(db: Db, bot_id: BotId, root_id: SourceEventId) -> list[Admission]:
    """The unsettled Admissions that one root has caused."""
    return db.all(
        Admission, f"SELECT {_COLUMNS} FROM {_LIVE} AND bot_id = ? AND root_id = ?", bot_id, root_id
    )


def newest(
    db: Db, bot_id: BotId, state: AdmissionState | None, before: int, limit: int
) -> list[Admission]:
    rows = "admissions WHERE true" if state is None or state in SETTLED else _LIVE
    return db.all(
        Admission,
        f"""SELECT {_COLUMNS} FROM {rows} AND bot_id = ?1 AND state = coalesce(?2, state)
            AND source_event_id < ?3 ORDER BY source_event_id DESC LIMIT ?4""",
        *(bot_id, state, before, limit),
    )


def is_ready(db: Db, bot_id: BotId) -> bool:
    """Whether anything asks for a turn."""
    return bool(
        db.value(
            f"""SELECT 1 FROM {_LIVE} AND bot_id = ? AND state IN ('pending', 'retryable')
                AND waking = 1 LIMIT 1""",
            bot_id,
        )
    )


def is_steering(db: Db, bot_id: BotId) -> bool:
    """Whether anything asks to join the open turn."""
    return bool(
        db.value(
            f"""SELECT 1 FROM {_LIVE} AND bot_id = ? AND state = 'pending' AND waking = 1
                AND delivery = 'steer' LIMIT 1""",
            bot_id,
        )
    )


def bots_with_work(db: Db) -> list[BotId]:
    """Those with something that asks for a turn, or with a turn left open."""
    return db.column(f"SELECT DISTINCT bot_id FROM {_LIVE} AND (waking OR state = 'observed')")


def cause_of(admissions: Sequence[Admission]) -> Cause:
    """A turn goes back to its newest Human input, else to the newest input that woke it."""
    first = max(
        admissions,
        key=lambda a: (
            a.source_class is SourceClass.HUMAN_DM,
            a.wake is Wake.NOW,
            a.source_event_id,
        ),
    )
    return Cause(first.channel_id, first.root_id)


def observe(tx: Tx, admissions: Sequence[Admission], session_id: SessionId, turn: int) -> None:
    """Record that these have entered a turn's context."""
    _move(
        tx,
        admissions,
        Move.OBSERVE,
        "waking = 0, session_id = ?, turn = ?, observed_at = coalesce(observed_at, ?)",
        *(session_id, turn, tx.now),
    )


def close_turn(tx: Tx, bot_id: BotId, move: Move) -> None:
    """Move on everything that the bot's open turn has observed."""
    if observed := live(tx, bot_id, AdmissionState.OBSERVED):
        _move(tx, observed, move, "turn_root_id = ?", cause_of(observed).root_id)


def drop(tx: Tx, admissions: Sequence[Admission]) -> None:
    _move(tx, admissions, Move.DROP, "waking = 0")


def retry(tx: Tx, admissions: Sequence[Admission]) -> None:
    _move(tx, admissions, Move.RETRY, "waking = 1")
    if admissions:
        tx.publish(Admitted(admissions[0].bot_id))


def renew(tx: Tx, admissions: Sequence[Admission]) -> None:
    """Make what only a retired Session has read new again."""
    _move(tx, admissions, Move.RENEW, "waking = (wake = 'wake-now')")
    if admissions:
        tx.publish(Admitted(admissions[0].bot_id))


def _move(
    tx: Tx, admissions: Sequence[Admission], move: Move, also: str, *arguments: str | float
) -> None:
    """The one place where a state changes. All of `admissions` belong to one bot."""
    if not admissions:
        return
    assert all(admission.state in move.sources for admission in admissions), move
    tx.run(
        f"""UPDATE admissions SET {also}, state = ?, settled_at = ?
            WHERE bot_id = ? AND source_event_id IN (SELECT value FROM json_each(?))""",
        *arguments,
        move.target,
        tx.now if move.target in SETTLED else None,
        admissions[0].bot_id,
        as_json([admission.source_event_id for admission in admissions]),
    )
    tx.publish(AdmissionsMoved(admissions[0].bot_id))
