"""Each model response is counted in the transaction that logs it, so exactly once."""

from collections.abc import Sequence

from msgspec import structs

from harness.ids import BotId
from harness.models.records import Model
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx
from harness.usage.records import Dimension, Spending, UsageReport, UsageRow

MAX_ROWS = 2000

_COLUMNS = Spending.__struct_fields__
_SUMS = ", ".join(f"coalesce(sum({name}), 0)" for name in _COLUMNS)
_ADD = f"""INSERT INTO daily_usage (day, bot_id, role, provider, model, {", ".join(_COLUMNS)})
           VALUES (?, ?, ?, ?, ?{", ?" * len(_COLUMNS)})
           ON CONFLICT DO UPDATE SET {", ".join(f"{n} = {n} + excluded.{n}" for n in _COLUMNS)}"""


def add(tx: Tx, day: str, session: Session, model: Model, spent: Spending) -> None:
    key = (day, session.bot_id, session.role, model.provider, model.model)
    tx.run(_ADD, *key, *structs.astuple(spent))


def of(db: Db, day: str, bot_id: BotId) -> Spending:
    (row,) = db.rows(f"SELECT {_SUMS} FROM daily_usage WHERE day = ? AND bot_id = ?", day, bot_id)
    return Spending(*row)


def by_bot(db: Db, day: str) -> dict[BotId, Spending]:
    rows = db.rows(
        f"SELECT bot_id, {_SUMS} FROM daily_usage WHERE day = ? AND bot_id > '' GROUP BY bot_id",
        day,
    )
    return {bot_id: Spending(*counts) for bot_id, *counts in rows}


def report(
    db: Db, since: str, until: str, bot_id: BotId | None, by: Sequence[Dimension]
) -> UsageReport:
    def grouped(dimensions: Sequence[Dimension]) -> list[UsageRow]:
        keys = ", ".join(dimensions)
        rows = db.rows(
            f"""SELECT {_SUMS} {keys and f", {keys}"} FROM daily_usage
                WHERE day BETWEEN ? AND ? AND bot_id = coalesce(?, bot_id)
                {keys and f"GROUP BY {keys} ORDER BY {keys}"} LIMIT ?""",
            since,
            until,
            bot_id,
            MAX_ROWS + 1,
        )
        sums = [(Spending(*row[: len(_COLUMNS)]), row[len(_COLUMNS) :]) for row in rows]
        return [
            UsageRow(dict(zip(dimensions, key, strict=True)), spent, spent.cache_share)
            for spent, key in sums
        ]

    rows = grouped(by)
    return UsageReport(since, until, rows[:MAX_ROWS], len(rows) > MAX_ROWS, grouped(())[0])
