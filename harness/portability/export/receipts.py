"""What this profile has exported and imported."""

from collections.abc import Sequence

from harness.ids import BotId, ChannelId, mint
from harness.portability.export.records import ExportPreview, ImportReceipt
from harness.store.transaction import Db, Tx, as_json


def note_export(tx: Tx, bot_id: BotId, path: str, channel_ids: Sequence[ChannelId]) -> str:
    export_id = mint("exp")
    tx.insert(
        "exports",
        export_id=export_id,
        bot_id=bot_id,
        path=path,
        channel_ids=as_json(channel_ids),
        exported_at=tx.now,
    )
    return export_id


def forget_export(tx: Tx, export_id: str) -> None:
    tx.run("DELETE FROM exports WHERE export_id = ?", export_id)


def find(db: Db, digest: str) -> ImportReceipt | None:
    """The first bot that was made from this content and still exists."""
    return db.one(
        ImportReceipt,
        """SELECT bot_id, name, dm_channel_id, export_id, archive, 1 AS repeated
           FROM imports CROSS JOIN bots USING (bot_id) WHERE digest = ?
           ORDER BY imported_at LIMIT 1""",
        digest,
    )


def reserve(tx: Tx, bot_id: BotId, preview: ExportPreview) -> None:
    tx.insert("imports", bot_id=bot_id, digest=preview.digest, export_id=preview.facts.export_id)


def complete(tx: Tx, bot_id: BotId, archive: str | None) -> None:
    sql = "UPDATE imports SET archive = ?, imported_at = ? WHERE bot_id = ?"
    tx.run(sql, archive, tx.now, bot_id)


def unfinished(db: Db) -> list[BotId]:
    return db.column("SELECT bot_id FROM imports WHERE imported_at IS NULL")


def forget_import(tx: Tx, bot_id: BotId) -> None:
    tx.run("DELETE FROM imports WHERE bot_id = ?", bot_id)
