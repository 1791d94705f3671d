"""A bot's attention rules, Inbox Triggers and schedules, without what ties them to one profile."""

from msgspec import structs

from harness import times
from harness.attention import policy, rules, triggers
from harness.attention.records import Editor, Mode, Trigger
from harness.audiences.records import Audience
from harness.bots.records import Bot
from harness.errors import require
from harness.ids import BotId
from harness.portability.export.records import Policies, PortableRule, PortableSchedule
from harness.schedules import calendar, timing
from harness.schedules.records import Timing
from harness.store.transaction import Db, Tx


def gather(db: Db, bot_id: BotId, left_out: list[str]) -> Policies:
    in_effect = {
        each: rules.effective(db, bot_id, rules.RuleScope(each)) for each in policy.CHOICES
    }
    every = triggers.every(db, bot_id)
    left_out += (
        f"The trigger {each.name}: it names a Channel or an author of this profile."
        for each in every
        if _is_local(each)
    )
    return Policies(
        tuple(
            PortableRule(source_class, rule.mode, rule.count, rule.seconds, rule.delivery)
            for source_class, rule in in_effect.items()
            if rule.editor
        ),
        tuple(structs.replace(each, revision=0) for each in every if not _is_local(each)),
        tuple(
            PortableSchedule(s.name, s.text, s.at, s.every_seconds, s.cron, s.time_zone)
            for s in sorted(calendar.of(db, Audience(bot_id)), key=lambda each: each.name)
            if s.paused or s.next_at
        ),
    )


def apply(tx: Tx, bot: Bot, policies: Policies) -> None:
    """All of it counts as the bot's own setting: a file cannot speak for this profile's Human."""
    for rule in policies.rules:
        digests = Mode.DIGEST in policy.CHOICES.get(rule.source_class, ())
        count, seconds = (rule.count, rule.seconds) if digests else (None, None)
        scope = rules.RuleScope(rule.source_class)
        rules.edit(tx, bot.bot_id, scope, Editor.BOT, rule.mode, count, seconds, rule.delivery)
    for trigger in policies.triggers:
        require(not _is_local(trigger), "A trigger in the export names a Channel or an author.")
        triggers.put(tx, bot.bot_id, trigger)
    for each in policies.schedules:
        when = _timing(tx.now, each)
        made = calendar.create(
            tx, Audience(bot.bot_id), Editor.BOT, each.name, each.text, when, bot.dm_channel_id
        )
        calendar.set_paused(tx, made, paused=True)


def _is_local(trigger: Trigger) -> bool:
    return trigger.channel_id is not None or trigger.author_id is not None


def _timing(now: float, schedule: PortableSchedule) -> Timing:
    zone, every = schedule.time_zone, schedule.every_seconds
    if schedule.cron is not None:
        return timing.parse(
            now, zone, at=None, in_seconds=None, every_seconds=every, cron=schedule.cron
        )
    require(schedule.at is not None, "A schedule in the export has no time.")
    return Timing(at=schedule.at, every_seconds=every, time_zone=str(times.zone(zone)))
