"""Only changed settings are stored, so the others follow the defaults of each release."""

import msgspec

from harness.settings.records import Settings
from harness.store.transaction import Db, Tx


def current(db: Db) -> Settings:
    return msgspec.convert(
        dict(db.rows("SELECT name, value FROM settings")), Settings, strict=False
    )


def change(tx: Tx, **values: int | str | None) -> Settings:
    """A None leaves that setting as it is."""
    for name, value in values.items():
        if value is not None:
            tx.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)
    return current(tx)
