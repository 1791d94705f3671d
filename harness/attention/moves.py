"""The commands that move Admissions. All that one call is given belong to one bot."""

from collections.abc import Sequence

from harness.attention import inbox
from harness.attention.records import (
    MESSAGES,
    WAKING,
    Admission,
    Delivery,
    Lane,
)
from harness.attention.states import SETTLED, Move
from harness.audiences.records import Audience
from harness.ids import BotId, ChannelId, SessionId, SourceEventId
from harness.store.transaction import Argument, Fact, Tx, as_json


class Woken(Fact, frozen=True):
    """Something in a bot's Inbox asks for a turn."""

    audience: Audience
    delivery: Delivery = Delivery.TURN


class AdmissionsMoved(Fact, frozen=True):
    bot_id: BotId
    before: Sequence[Admission]  # As they were.


def observe(tx: Tx, admissions: Sequence[Admission], session_id: SessionId, turn: int) -> None:
    """Record that these have entered a turn's context."""
    also = "lane = NULL, session_id = ?, turn = ?, observed_at = coalesce(observed_at, ?)"
    _move(tx, admissions, Move.OBSERVE, also, session_id, turn, tx.now)


def decide(tx: Tx, observed: Admission, move: Move, until: float | None = None) -> None:
    """Note how the bot wants an Admission to end, should its turn or a retry of it complete."""
    tx.run(
        """UPDATE admissions SET decision = ?, deferred_until = ?
           WHERE bot_id = ? AND source_event_id = ?""",
        move.name,
        until,
        observed.bot_id,
        observed.source_event_id,
    )


def close_turn(tx: Tx, audience: Audience, move: Move) -> dict[SourceEventId, float]:
    """Move on everything that the open turn has observed. Returns what is deferred, until when."""
    observed = inbox.observed(tx, audience)
    if not observed:
        return {}
    decided = {}
    if move is Move.COMPLETE:
        rows = tx.rows(
            f"""SELECT source_event_id, decision, deferred_until FROM {inbox.OWN}
                AND state = 'observed' AND decision IS NOT NULL""",
            *audience,
        )
        decided = {event_id: (Move[name], until) for event_id, name, until in rows}
    by_move: dict[Move, list[Admission]] = {}
    for admission in observed:
        chosen, _ = decided.get(admission.source_event_id, (move, None))
        by_move.setdefault(chosen, []).append(admission)
    root_id = inbox.cause_of(observed).root_id
    for chosen, admissions in by_move.items():
        _move(tx, admissions, chosen, "turn_root_id = ?", root_id)
    return {event_id: until for event_id, (_, until) in decided.items() if until is not None}


def end_deferral(tx: Tx, deferred: Admission) -> None:
    _move(tx, [deferred], Move.COMPLETE, "lane = NULL")


def settle_answered(tx: Tx, admissions: Sequence[Admission]) -> None:
    _move(tx, admissions, Move.ANSWERED, "lane = NULL")


def requeue(tx: Tx, admissions: Sequence[Admission], lane: Lane) -> None:
    ready_at = tx.now if lane in WAKING else None
    _move(tx, admissions, Move.REQUEUE, "lane = ?, ready_at = ?", lane, ready_at)
    if lane in WAKING:
        _wake(tx, admissions)


def drop(tx: Tx, admissions: Sequence[Admission]) -> None:
    _move(tx, admissions, Move.DROP, "lane = NULL")


def refuse(tx: Tx, admissions: Sequence[Admission]) -> None:
    """Those that are settled already stay as they are."""
    unsettled = [each for each in admissions if each.state in Move.REFUSE.sources]
    _move(tx, unsettled, Move.REFUSE, "lane = NULL, decision = ?", Move.REFUSE.name)


def retry(tx: Tx, admissions: Sequence[Admission]) -> None:
    _move(tx, admissions, Move.RETRY, "lane = 'direct'")
    _wake(tx, admissions)


def renew(tx: Tx, admissions: Sequence[Admission]) -> None:
    """Make new again what only a retired Session has read, or a compaction took out unread."""
    lane = "lane = iif(ready_at IS NULL, 'context', 'direct')"
    _move(tx, admissions, Move.RENEW, f"{lane}, decision = NULL, deferred_until = NULL")
    _wake(tx, admissions)


def hand_over(tx: Tx, waiting: Sequence[Admission], audience: Audience) -> None:
    """Those that no turn holds, to another audience of their bot. A digest does not wait again."""
    also = "audience_id = ?, lane = iif(lane = 'digest', 'ready', lane)"
    for move in (Move.REQUEUE, Move.PASS_ON, Move.REASSIGN):
        alike = [each for each in waiting if each.state in move.sources]
        _move(tx, alike, move, also, audience.audience_id)
    tx.publish(Woken(audience))


def revoke(tx: Tx, bot_id: BotId, channel_id: ChannelId) -> None:
    """Drop the messages of a Channel that the bot may no longer read."""
    tx.run(
        """UPDATE admissions INDEXED BY live_admissions
           SET state = ?, lane = NULL, settled_at = ?
           WHERE settled_at IS NULL AND bot_id = ? AND channel_id = ?
           AND state IN (SELECT value FROM json_each(?))
           AND source_class IN (SELECT value FROM json_each(?))""",
        Move.DROP.target,
        tx.now,
        bot_id,
        channel_id,
        as_json(Move.DROP.sources),
        as_json(MESSAGES),
    )
    tx.publish(AdmissionsMoved(bot_id, ()))


def _wake(tx: Tx, admissions: Sequence[Admission]) -> None:
    for audience in dict.fromkeys(each.audience for each in admissions):
        tx.publish(Woken(audience))


def _move(
    tx: Tx, admissions: Sequence[Admission], move: Move, also: str, *arguments: Argument
) -> None:
    if not admissions:
        return
    assert all(admission.state in move.sources for admission in admissions), move
    bot_id = admissions[0].bot_id
    tx.run(
        f"""UPDATE admissions SET {also}, state = ?, settled_at = ?
            WHERE bot_id = ? AND source_event_id IN (SELECT value FROM json_each(?))""",
        *arguments,
        move.target,
        tx.now if move.target in SETTLED else None,
        bot_id,
        as_json([admission.source_event_id for admission in admissions]),
    )
    tx.publish(AdmissionsMoved(bot_id, admissions))
