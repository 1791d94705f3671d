"""Each model response is counted in the transaction that logs it, so exactly once."""

from msgspec import structs

from harness.ids import BotId
from harness.sessions.events import Usage
from harness.store.transaction import Db, Tx
from harness.usage.records import Spending

_COLUMNS = ", ".join(Spending.__struct_fields__)


def add(tx: Tx, day: str, bot_id: BotId, usage: Usage | None, estimate: int) -> None:
    total = structs.astuple(of(tx, day, bot_id).plus(usage, estimate))
    tx.run("INSERT OR REPLACE INTO daily_usage VALUES (?, ?, ?, ?, ?, ?, ?)", day, bot_id, *total)


def of(db: Db, day: str, bot_id: BotId) -> Spending:
    rows = db.rows(f"SELECT {_COLUMNS} FROM daily_usage WHERE day = ? AND bot_id = ?", day, bot_id)
    return Spending(*rows[0]) if rows else Spending()


def by_bot(db: Db, day: str) -> dict[BotId, Spending]:
    rows = db.rows(f"SELECT bot_id, {_COLUMNS} FROM daily_usage WHERE day = ?", day)
    return {bot_id: Spending(*counts) for bot_id, *counts in rows}
