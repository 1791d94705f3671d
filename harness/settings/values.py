"""Only changed settings are stored, so the others follow the defaults of each release."""

from datetime import tzinfo

import msgspec

from harness import times
from harness.errors import require_name
from harness.settings import hosts
from harness.settings.records import Settings
from harness.store.transaction import Db, Fact, Tx


class SettingsChanged(Fact, frozen=True):
    pass


def current(db: Db) -> Settings:
    return db.recall(_read)


def zone(db: Db) -> tzinfo:
    return times.zone(current(db).time_zone)


def change(tx: Tx, **values: int | str | None) -> Settings:
    """A None leaves that setting as it is."""
    for name, value in values.items():
        if value is not None:
            tx.run("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)", name, value)
    changed = current(tx)
    require_name(changed.human_name, "Your name")
    times.zone(changed.time_zone)
    hosts.parse(changed.fetch_private_hosts)
    if changed.marketplace_index:
        hosts.of_url(changed.marketplace_index)
    tx.publish(SettingsChanged())
    return changed


def _read(db: Db) -> Settings:
    changed = dict(db.rows("SELECT name, value FROM settings"))
    return msgspec.convert(changed, Settings, strict=False)
