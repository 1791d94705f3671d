"""A bot's attention policy. An edit is a new revision, and reaches only later Admissions.

For a group's ordinary messages, the group's own rule comes before the source class's, and that
before the default. The bot may edit its policy, except where the Human's edit is in effect.
"""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct, convert

from harness.attention import policy
from harness.attention.records import Delivery, Editor, Mode, Rule, RuleEdit, SourceClass
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.store.transaction import Db, Fact, Tx, as_json

_COLUMNS = ", ".join(RuleEdit.__struct_fields__)


class PolicyChanged(Fact, frozen=True):
    """A rule or an Inbox Trigger."""

    bot_id: BotId


class RuleScope(Struct, frozen=True):
    source_class: SourceClass
    channel_id: ChannelId | None = None

    @property
    def key(self) -> str:
        return self.channel_id or self.source_class


def of_group(channel_id: ChannelId) -> RuleScope:
    return RuleScope(SourceClass.GROUP_ORDINARY, channel_id)


def effective(db: Db, bot_id: BotId, scope: RuleScope) -> Rule:
    return edited(db, [bot_id], scope).get(bot_id) or policy.DEFAULTS[scope.source_class]


def edited(db: Db, bot_ids: Sequence[BotId], scope: RuleScope) -> dict[BotId, Rule]:
    """The rule in effect for each of these bots that does not follow the default."""
    if scope.source_class not in policy.CHOICES:
        return {}
    rows = db.rows(
        f"""SELECT bot_id, {_COLUMNS} FROM attention_rules AS rule
            WHERE bot_id IN (SELECT value FROM json_each(?)) AND scope IN (?, ?) AND mode NOT NULL
            AND revision = (SELECT max(revision) FROM attention_rules
                            WHERE bot_id = rule.bot_id AND scope = rule.scope)""",
        as_json(bot_ids),
        scope.channel_id,
        scope.source_class,
    )
    rows.sort(key=lambda row: row[1] == scope.channel_id)  # The narrower scope has the last word.
    return {row[0]: _decode(row[1:]) for row in rows}


def edit(
    tx: Tx,
    bot_id: BotId,
    scope: RuleScope,
    editor: Editor,
    mode: Mode | None,
    count: int | None = None,
    seconds: float | None = None,
    delivery: Delivery | None = None,
) -> Rule:
    """What is left out keeps its value. Returns the rule now in effect."""
    before = _editable(tx, bot_id, scope, editor)
    choices, mode = policy.CHOICES[scope.source_class], mode or before.mode
    if mode not in choices:
        raise Refusal(
            "invalid-params", f"For {scope.source_class}, the mode can be: {', '.join(choices)}."
        )
    if (count or seconds) and Mode.DIGEST not in choices:
        raise Refusal("invalid-params", "Only ordinary group messages have a count and seconds.")
    values = (mode, count or before.count, seconds or before.seconds, delivery or before.delivery)
    unchanged = (scope.key, editor, before.mode, before.count, before.seconds, before.delivery)
    if (before.scope, before.editor, *values) != unchanged:
        _append(tx, bot_id, scope, editor, *values)
    return effective(tx, bot_id, scope)


def reset(tx: Tx, bot_id: BotId, scope: RuleScope, editor: Editor) -> Rule:
    """Fall back to the next wider rule. From the Human, this also hands control back to the bot."""
    if _editable(tx, bot_id, scope, editor).scope == scope.key:
        _append(tx, bot_id, scope, editor, None, None, None, None)
    return effective(tx, bot_id, scope)


def audit(db: Db, bot_id: BotId, limit: int) -> list[RuleEdit]:
    """Newest first."""
    return db.all(
        RuleEdit,
        f"""SELECT {_COLUMNS} FROM attention_rules WHERE bot_id = ?
            ORDER BY edited_at DESC, revision DESC LIMIT ?""",
        bot_id,
        limit,
    )


def _editable(db: Db, bot_id: BotId, scope: RuleScope, editor: Editor) -> Rule:
    if scope.source_class not in policy.CHOICES:
        raise Refusal(
            "read-only",
            f"The rule for {scope.source_class} is fixed. These can be edited: "
            f"{', '.join(policy.CHOICES)}.",
        )
    rule = effective(db, bot_id, scope)
    if editor is Editor.BOT and rule.editor is Editor.HUMAN:
        raise Refusal("set-by-human", "The Human set this rule. Ask them if it should change.")
    return rule


@lru_cache(maxsize=1024)
def _decode(row: tuple[object, ...]) -> Rule:
    return convert(dict(zip(RuleEdit.__struct_fields__, row, strict=True)), Rule)


def _last(db: Db, bot_id: BotId, key: str) -> RuleEdit | None:
    return db.one(
        RuleEdit,
        f"""SELECT {_COLUMNS} FROM attention_rules WHERE bot_id = ? AND scope = ?
            ORDER BY revision DESC LIMIT 1""",
        bot_id,
        key,
    )


def _append(
    tx: Tx, bot_id: BotId, scope: RuleScope, editor: Editor, *values: str | float | None
) -> None:
    last = _last(tx, bot_id, scope.key)
    tx.run(
        """INSERT INTO attention_rules
               (bot_id, scope, revision, mode, count, seconds, delivery, editor, edited_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        bot_id,
        scope.key,
        last.revision + 1 if last else 1,
        *values,
        editor,
        tx.now,
    )
    tx.publish(PolicyChanged(bot_id))
