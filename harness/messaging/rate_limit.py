"""The rate limit on bots' messages in a shared Channel. The Human's next message lifts it."""

import math

from harness.errors import Refusal
from harness.ids import ChannelId
from harness.settings import values as settings
from harness.store.transaction import Tx

WINDOW_SECONDS = 60
COOLDOWN_SECONDS = 60


def count(tx: Tx, channel_id: ChannelId, bots_in_it: int) -> None:
    """Count one bot message, or refuse it. There is always room for every member to answer."""
    limit = settings.current(tx).channel_rate + bots_in_it
    # An end that is further off was set by a clock that has since been put back.
    rows = tx.rows(
        "SELECT sent, until FROM channel_rates WHERE channel_id = ? AND until > ? AND until <= ?",
        channel_id,
        tx.now,
        tx.now + WINDOW_SECONDS + COOLDOWN_SECONDS,
    )
    sent, until = rows[0] if rows else (0, tx.now + WINDOW_SECONDS)
    if sent >= limit:
        raise Refusal(
            "rate-limited",
            "Bots have written too much in this Channel, so it is cooling down and this was not "
            "sent. End your turn; if it matters, call inbox_defer to come back to it.",
            retry_after_seconds=math.ceil(until - tx.now),
        )
    if sent + 1 == limit:
        until = tx.now + COOLDOWN_SECONDS
    tx.run(
        "INSERT OR REPLACE INTO channel_rates (channel_id, sent, until) VALUES (?, ?, ?)",
        channel_id,
        sent + 1,
        until,
    )


def lift(tx: Tx, channel_id: ChannelId) -> None:
    tx.run("DELETE FROM channel_rates WHERE channel_id = ?", channel_id)
