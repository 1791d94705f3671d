"""Each model response is counted in the transaction that logs it, so exactly once."""

from collections.abc import Sequence

from msgspec import structs

from harness.audiences.records import Audience
from harness.ids import BotId
from harness.models.records import Model
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx
from harness.usage.records import Dimension, Spending, UsageReport, UsageRow

MAX_ROWS = 2000

_COLUMNS = Spending.__struct_fields__
_SUMS = ", ".join(f"coalesce(sum({name}), 0)" for name in _COLUMNS)
_ADD = f"""INSERT INTO daily_usage
               (day, bot_id, audience_id, role, provider, model, {", ".join(_COLUMNS)})
           VALUES (?, ?, ?, ?, ?, ?{", ?" * len(_COLUMNS)})
           ON CONFLICT DO UPDATE SET {", ".join(f"{n} = {n} + excluded.{n}" for n in _COLUMNS)}"""


def add(tx: Tx, day: str, session: Session, model: Model, spent: Spending) -> None:
    key = (day, *session.audience, session.role, model.provider, model.model)
    tx.run(_ADD, *key, *structs.astuple(spent))
    if not session.audience.is_home:
        tx.run(
            """INSERT INTO visitors_usage (day, bot_id, counted) VALUES (?, ?, ?)
               ON CONFLICT DO UPDATE SET counted = counted + excluded.counted""",
            day,
            session.bot_id,
            spent.counted,
        )


def of(db: Db, day: str, audience: Audience) -> Spending:
    sql = f"SELECT {_SUMS} FROM daily_usage WHERE day = ? AND bot_id = ? AND audience_id = ?"
    (row,) = db.rows(sql, day, *audience)
    return Spending(*row)


def counted_for_visitors(db: Db, day: str, bot_id: BotId) -> int:
    sql = "SELECT counted FROM visitors_usage WHERE day = ? AND bot_id = ?"
    return db.value(sql, day, bot_id) or 0


def by_bot(db: Db, day: str) -> dict[BotId, Spending]:
    rows = db.rows(
        f"SELECT bot_id, {_SUMS} FROM daily_usage WHERE day = ? AND bot_id > '' GROUP BY bot_id",
        day,
    )
    return {bot_id: Spending(*counts) for bot_id, *counts in rows}


def by_day(db: Db, bot_id: BotId) -> dict[str, Spending]:
    rows = db.rows(f"SELECT day, {_SUMS} FROM daily_usage WHERE bot_id = ? GROUP BY day", bot_id)
    return {day: Spending(*counts) for day, *counts in rows}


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
