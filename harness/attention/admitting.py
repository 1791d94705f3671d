"""Making an Admission: the rule, the triggers and the loop guard, merged into one verdict."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec import Struct, json, structs

from harness.attention import inbox, loop_guard, moves, policy, rules, triggers
from harness.attention.loop_guard import LoopPaused
from harness.attention.moves import Woken
from harness.attention.records import (
    WAKING,
    Cause,
    Delivery,
    Grounds,
    Lane,
    Mode,
    Rule,
    SourceClass,
    Trigger,
    Wake,
)
from harness.attention.rules import RuleScope
from harness.attention.triggers import Arrival
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.deadlines.timetable import Deadline
from harness.ids import BotId, ChannelId, SourceEventId
from harness.store.transaction import Db, Tx, as_json


class _Verdict(Struct, frozen=True):
    wake: Wake
    delivery: Delivery
    lane: Lane
    grounds: Grounds


def admit(
    tx: Tx,
    bot_ids: Sequence[BotId],
    source_class: SourceClass,
    arrival: Arrival,
    default: Rule | None = None,
) -> bool:
    """`default` stands in for the built-in rule, and gives way to any that was set.

    Returns whether any Inbox took it.
    """
    cause, taken = arrival.cause, False
    for verdict, alike in _judge(tx, bot_ids, source_class, arrival, default).items():
        lane, grounds = verdict.lane, verdict.grounds
        admitted = insert(tx, alike, source_class, arrival, verdict.wake, grounds, lane)
        taken |= bool(admitted)
        if lane in WAKING:
            for bot_id in admitted:
                tx.publish(Woken(Audience(bot_id, cause.audience_id), verdict.delivery))
        elif lane is Lane.DIGEST:
            _gather(tx, admitted, cause, grounds)
        elif lane is Lane.HELD and admitted:
            tx.publish(LoopPaused(cause.root_id))
    return taken


def admit_as_context(tx: Tx, bot_id: BotId, arrival: Arrival) -> None:
    """It comes along with its Channel's next message. No rule or trigger makes it wake."""
    grounds = Grounds(mode=Mode.MENTIONS)
    insert(tx, [bot_id], SourceClass.GROUP_ORDINARY, arrival, Wake.CONTEXT, grounds, Lane.CONTEXT)


def _judge(
    tx: Tx,
    bot_ids: Sequence[BotId],
    source_class: SourceClass,
    arrival: Arrival,
    default: Rule | None,
) -> dict[_Verdict, list[BotId]]:
    """Most bots of a group get the same verdict, and are then admitted together."""
    ordinary = source_class is SourceClass.GROUP_ORDINARY
    scope = RuleScope(source_class, arrival.cause.channel_id if ordinary else None)
    judged, default = tuple(bot_ids), default or policy.DEFAULTS[source_class]
    edited = tx.recall(rules.edited, judged, scope)
    matched: dict[BotId, tuple[Trigger, ...]] = {}
    for bot_id, trigger in tx.recall(triggers.of_bots, judged):
        if triggers.matches(trigger, source_class, arrival):
            matched[bot_id] = (*matched.get(bot_id, ()), trigger)
    verdicts: dict[_Verdict, list[BotId]] = {}
    chain = loop_guard.follow(tx, arrival)
    for bot_id in bot_ids:
        rule = edited.get(bot_id, default)
        verdict = _verdict(source_class, rule, matched.get(bot_id, ()), arrival.news)
        asks = verdict.wake in (Wake.NOW, Wake.DIGEST)
        if asks and (limit := loop_guard.limit_passed(tx, bot_id, arrival, chain)):
            grounds = structs.replace(verdict.grounds, held_by=limit)
            lane = loop_guard.lane_past_limit(tx, bot_id, arrival.cause)
            verdict = structs.replace(verdict, lane=lane, grounds=grounds)
        verdicts.setdefault(verdict, []).append(bot_id)
    return verdicts


@lru_cache(maxsize=1024)
def _verdict(
    source_class: SourceClass, rule: Rule, matched: tuple[Trigger, ...], news: bool
) -> _Verdict:
    wake, delivery = policy.wake(rule, matched, news=news)
    in_digest = wake is Wake.DIGEST
    grounds = Grounds(
        mode=rule.mode,
        scope=rule.scope,
        revision=rule.revision,
        count=rule.count if in_digest else None,
        seconds=rule.seconds if in_digest else None,
        triggers=tuple((trigger.name, trigger.revision) for trigger in matched),
    )
    return _Verdict(wake, delivery, policy.lane(wake, delivery, source_class), grounds)


def insert(
    tx: Tx,
    bot_ids: Sequence[BotId],
    source_class: SourceClass,
    arrival: Arrival,
    wake: Wake,
    grounds: Grounds,
    lane: Lane,
) -> Sequence[BotId]:
    """Returns those whose Inbox was open. That of an archived or deleted bot is not.

    Nor is any but its own bot's for an audience other than `home`, and that only until it closes.
    """
    cause = arrival.cause
    bot_ids = [each for each in bot_ids if audiences.is_open(tx, Audience(each, cause.audience_id))]
    inserted = tx.run(
        """INSERT INTO admissions (
               bot_id, audience_id, source_event_id, source_class, origin, channel_id, root_id, hop,
               size, subject, state, lane, ready_at, wake, grounds)
           SELECT bot_id, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?, ?, ?, ?
           FROM json_each(?) CROSS JOIN bots ON bot_id = value
           WHERE paused IS NOT 'archived' AND paused IS NOT 'deleted'""",
        cause.audience_id,
        arrival.source_event_id,
        source_class,
        arrival.origin,
        cause.channel_id,
        cause.root_id,
        cause.hop,
        len(arrival.text),
        arrival.subject,
        lane,
        tx.now if lane in WAKING else None,
        wake,
        as_json(grounds),
        as_json(bot_ids),
    )
    if inserted == len(bot_ids):
        return bot_ids
    return inbox.recipients(tx, arrival.source_event_id, bot_ids)


def withdraw(tx: Tx, bot_id: BotId, source_event_id: SourceEventId) -> bool:
    """Take back an Admission that is still unseen, in order to make a stronger one."""
    sql = "DELETE FROM admissions WHERE bot_id = ? AND source_event_id = ? AND state = 'pending'"
    return bool(tx.run(sql, bot_id, source_event_id))


def restate(
    tx: Tx, bot_id: BotId, ids: Sequence[int], change: Callable[[Grounds], Grounds]
) -> None:
    """Only for the Human's explicit reprocessing: no edit of a rule reaches back."""
    among = "bot_id = ? AND source_event_id IN (SELECT value FROM json_each(?))"
    for grounds, alike in tx.rows(
        f"""SELECT grounds, json_group_array(source_event_id) FROM admissions
            WHERE {among} GROUP BY grounds""",
        bot_id,
        as_json(ids),
    ):
        changed = as_json(change(json.decode(grounds, type=Grounds)))
        tx.run(f"UPDATE admissions SET grounds = ? WHERE {among}", changed, bot_id, alike)


def digest_due_at(db: Db, audience: Audience, channel_id: ChannelId) -> float | None:
    return DIGEST.due_at(db, f"{audience} {channel_id}")


def _gather(tx: Tx, bot_ids: Sequence[BotId], cause: Cause, grounds: Grounds) -> None:
    """A digest is ready at the count of its newest message, or the earliest time of any."""
    assert grounds.count and grounds.seconds
    for bot_id, waiting in inbox.count_gathered(tx, bot_ids, cause, grounds.count):
        subject = f"{Audience(bot_id, cause.audience_id)} {cause.channel_id}"
        if waiting >= grounds.count:
            DIGEST.clear(tx, subject)
            _release(tx, subject)
        else:
            DIGEST.set(tx, subject, tx.now + grounds.seconds, unless_sooner=waiting > 1)


def _release(tx: Tx, subject: str) -> None:
    audience, channel_id = subject.split()
    gathered = inbox.queued(tx, Audience.parse(audience), Lane.DIGEST, ChannelId(channel_id), -1)
    moves.requeue(tx, gathered, Lane.READY)


DIGEST = Deadline("digest", _release)
