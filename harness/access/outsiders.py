"""Which work goes back to somebody whom the Human has not marked as trusted."""

from harness.attention import inbox
from harness.ids import BotId, SourceEventId
from harness.store.transaction import Db, Tx


def mark(tx: Tx, source_event_id: SourceEventId) -> None:
    tx.run("INSERT INTO outsider_events VALUES (?)", source_event_id)


def in_turn(db: Db, bot_id: BotId) -> bool:
    """Whether the bot's open turn has read an outsider's message, or anything that one caused."""
    return bool(
        db.value(
            f"""SELECT 1 FROM (SELECT source_event_id AS own, root_id FROM {inbox.LIVE}
                               AND bot_id = ? AND state = 'observed')
                CROSS JOIN outsider_events ON source_event_id IN (own, root_id)""",
            bot_id,
        )
    )
