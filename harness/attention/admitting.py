"""Making an Admission: the rule, the triggers and the loop guard, merged into one verdict."""

from harness.attention import inbox, loop_guard, moves, policy, rules, triggers
from harness.attention.loop_guard import LoopPaused
from harness.attention.moves import Woken
from harness.attention.records import WAKING, Admission, Grounds, Lane, Rule, SourceClass, Wake
from harness.attention.rules import Scope
from harness.attention.triggers import Arrival
from harness.deadlines.timetable import Deadline
from harness.ids import BotId, ChannelId, SourceEventId
from harness.store.transaction import Db, Tx, as_json


def admit(
    tx: Tx, bot_id: BotId, source_class: SourceClass, arrival: Arrival, default: Rule | None = None
) -> bool:
    """`default` stands in for the built-in rule, and gives way to any that was set.

    Returns whether the Inbox took it.
    """
    channel_id = arrival.cause.channel_id
    ordinary = source_class is SourceClass.GROUP_ORDINARY
    rule = rules.effective(tx, bot_id, Scope(source_class, channel_id if ordinary else None))
    rule = default if default and rule.editor is None else rule
    matched = [t for t in triggers.every(tx, bot_id) if triggers.matches(t, source_class, arrival)]
    wake, delivery = policy.wake(rule, matched, news=arrival.news)
    in_digest = wake is Wake.DIGEST
    asks = in_digest or wake is Wake.NOW
    held_by = loop_guard.limit_passed(tx, bot_id, arrival) if asks else None
    grounds = Grounds(
        *(rule.mode, rule.scope, rule.revision),
        count=rule.count if in_digest else None,
        seconds=rule.seconds if in_digest else None,
        triggers=tuple((trigger.name, trigger.revision) for trigger in matched),
        held_by=held_by,
    )
    lane = Lane.HELD if held_by else policy.lane(wake, delivery, source_class)
    if not insert(tx, bot_id, source_class, arrival, wake, grounds, lane):
        return False
    if lane in WAKING:
        tx.publish(Woken(bot_id, delivery))
    elif lane is Lane.DIGEST:
        _gather(tx, bot_id, channel_id, rule)
    elif lane is Lane.HELD:
        tx.publish(LoopPaused(arrival.cause.root_id))
    return True


def insert(
    tx: Tx,
    bot_id: BotId,
    source_class: SourceClass,
    arrival: Arrival,
    wake: Wake,
    grounds: Grounds,
    lane: Lane,
) -> bool:
    """Returns whether the Inbox was open. That of an archived or deleted bot is not."""
    cause = arrival.cause
    inserted = tx.run(
        """INSERT INTO admissions (
               bot_id, source_event_id, source_class, origin, channel_id, root_id, hop, size,
               subject, state, lane, ready_at, wake, grounds)
           SELECT ?1, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?, ?, ?, ? FROM bots
           WHERE bot_id = ?1 AND paused IS NOT 'archived' AND paused IS NOT 'deleted'""",
        *(bot_id, arrival.source_event_id, source_class, arrival.origin, cause.channel_id),
        *(cause.root_id, cause.hop, len(arrival.text), arrival.subject),
        *(lane, tx.now if lane in WAKING else None, wake, as_json(grounds)),
    )
    return bool(inserted)


def withdraw(tx: Tx, bot_id: BotId, source_event_id: SourceEventId) -> bool:
    """Take back an Admission that is still unseen, in order to make a stronger one."""
    sql = "DELETE FROM admissions WHERE bot_id = ? AND source_event_id = ? AND state = 'pending'"
    return bool(tx.run(sql, bot_id, source_event_id))


def restate(tx: Tx, admission: Admission, grounds: Grounds) -> None:
    """Only for the Human's explicit reprocessing: no edit of a rule reaches back."""
    tx.run(
        "UPDATE admissions SET grounds = ? WHERE bot_id = ? AND source_event_id = ?",
        *(as_json(grounds), admission.bot_id, admission.source_event_id),
    )


def digest_due_at(db: Db, bot_id: BotId, channel_id: ChannelId) -> float | None:
    return DIGEST.due_at(db, f"{bot_id} {channel_id}")


def _gather(tx: Tx, bot_id: BotId, channel_id: ChannelId, rule: Rule) -> None:
    """A digest is ready at the count of its newest message, or the earliest time of any."""
    subject = f"{bot_id} {channel_id}"
    waiting = inbox.count_lanes(tx, bot_id, [Lane.DIGEST], channel_id, rule.count)[Lane.DIGEST]
    if waiting >= rule.count:
        DIGEST.clear(tx, subject)
        _release(tx, subject)
    else:
        DIGEST.set(tx, subject, tx.now + rule.seconds, unless_sooner=waiting > 1)


def _release(tx: Tx, subject: str) -> None:
    bot_id, channel_id = subject.split()
    gathered = inbox.queued(tx, BotId(bot_id), Lane.DIGEST, ChannelId(channel_id), limit=-1)
    moves.requeue(tx, gathered, Lane.READY)


DIGEST = Deadline("digest", _release)
