"""Inbox Triggers. They act on what a bot may read anyway, and give it no further authority."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec

from harness import words
from harness.attention.records import Cause, Mode, Origin, SourceClass, Trigger
from harness.attention.rules import PolicyChanged
from harness.errors import Refusal, require_name, require_text
from harness.ids import BotId, SourceEventId
from harness.quoting import clip
from harness.store.transaction import Db, Tx, as_json

MAX_TRIGGERS = 50
MAX_KEYWORDS = 50


@dataclass(frozen=True)
class Arrival:
    """A Source Event on its way into Inboxes."""

    source_event_id: SourceEventId
    origin: Origin
    cause: Cause
    author_id: str
    text: str
    news: bool = True  # Under a conditional rule, only news wakes.
    subject: str | None = None
    worked: bool = False  # Its author has done something, whatever its words.

    @cached_property
    def words(self) -> words.Words:
        return words.words_of(self.text)


def every(db: Db, bot_id: BotId) -> list[Trigger]:
    return [trigger for _, trigger in of_bots(db, [bot_id])]


def of_bots(db: Db, bot_ids: Sequence[BotId]) -> list[tuple[BotId, Trigger]]:
    rows = db.rows(
        """SELECT bot_id, definition FROM json_each(?) CROSS JOIN inbox_triggers ON bot_id = value
           WHERE retired_at IS NULL""",
        as_json(bot_ids),
    )
    return [(bot_id, _decode(definition)) for bot_id, definition in rows]


def get(db: Db, bot_id: BotId, name: str) -> Trigger:
    for trigger in every(db, bot_id):
        if trigger.name == name:
            return trigger
    raise Refusal("not-found", f"This bot has no trigger {clip(name, 80)!r}. List its triggers.")


def put(tx: Tx, bot_id: BotId, trigger: Trigger) -> Trigger:
    """Add a trigger, or the next revision of the one with that name."""
    _check(trigger)
    _retire(tx, bot_id, trigger.name)
    if len(every(tx, bot_id)) >= MAX_TRIGGERS:
        raise Refusal("too-large", f"A bot can have {MAX_TRIGGERS} triggers. Remove one first.")
    last = tx.value(
        "SELECT max(revision) FROM inbox_triggers WHERE bot_id = ? AND name = ?",
        bot_id,
        trigger.name,
    )
    trigger = msgspec.structs.replace(trigger, revision=(last or 0) + 1)
    tx.insert(
        "inbox_triggers",
        bot_id=bot_id,
        name=trigger.name,
        revision=trigger.revision,
        definition=as_json(trigger),
        edited_at=tx.now,
    )
    tx.publish(PolicyChanged(bot_id))
    return trigger


def remove(tx: Tx, bot_id: BotId, name: str) -> None:
    _retire(tx, bot_id, get(tx, bot_id, name).name)
    tx.publish(PolicyChanged(bot_id))


def matches(trigger: Trigger, source_class: SourceClass, arrival: Arrival) -> bool:
    return (
        trigger.source_class in (None, source_class)
        and trigger.channel_id in (None, arrival.cause.channel_id)
        and trigger.author_id in (None, arrival.author_id)
        and (
            not trigger.keywords
            or any(words.contains(arrival.words, _terms(each)) for each in trigger.keywords)
        )
    )


def _check(trigger: Trigger) -> None:
    require_name(trigger.name, "The trigger's name")
    if not (trigger.source_class or trigger.channel_id or trigger.author_id or trigger.keywords):
        raise Refusal("invalid-params", "Give the trigger a source, Channel, author or keyword.")
    if trigger.mode in (Mode.SILENT, Mode.CONDITIONAL):
        raise Refusal("invalid-params", "A trigger only strengthens: use all, digest or mentions.")
    if len(trigger.keywords) > MAX_KEYWORDS:
        raise Refusal("too-large", f"A trigger can have {MAX_KEYWORDS} keywords.")
    for keyword in trigger.keywords:
        require_text(200, keyword, "A keyword")
        if not _terms(keyword):
            raise Refusal("invalid-params", f"The keyword {keyword!r} needs a letter or a digit.")


def _retire(tx: Tx, bot_id: BotId, name: str) -> None:
    tx.run(
        """UPDATE inbox_triggers SET retired_at = ?
           WHERE bot_id = ? AND name = ? AND retired_at IS NULL""",
        tx.now,
        bot_id,
        name,
    )


_terms = lru_cache(maxsize=4096)(words.terms_of)


@lru_cache(maxsize=1024)
def _decode(definition: str) -> Trigger:
    return msgspec.json.decode(definition, type=Trigger)
