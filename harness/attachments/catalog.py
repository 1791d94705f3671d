"""Which attachments exist, and what keeps each of them.

Every file in the attachments folder is in a message or has a deadline, from before its first byte
is written until after it is removed. So a crash strands nothing, and no folder is ever scanned.

    reserve ─► enter ─► attach               kept
       └─────────┴────► discard ─► removed   on failure, or after a day in no message
"""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from harness.attachments.records import Attachment
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal
from harness.ids import ChannelId, FileId, SessionId, SourceEventId, mint
from harness.store.transaction import Db, Fact, Tx, as_json

UNUSED_SECONDS = 24 * 3600
_RETRY_SECONDS = 3600


class FileDiscarded(Fact, frozen=True):
    """No row names this file any more. Remove it, then call `removed`."""

    file_id: FileId


class StoredAttachment(Attachment, frozen=True):
    sha256: str
    owner_id: str

    @property
    def attachment(self) -> Attachment:
        return Attachment(self.file_id, self.name, self.mime, self.size)


class Use(Struct, frozen=True):
    use_id: int
    file_id: FileId
    source_event_id: SourceEventId


def reserve(tx: Tx) -> FileId:
    file_id = FileId(mint("file"))
    UNUSED.set(tx, file_id, tx.now + UNUSED_SECONDS)
    return file_id


def enter(tx: Tx, new: Attachment, sha256: str, owner_id: str, key: str | None) -> Attachment:
    """Record a reserved file that is now on disk. If `key` was used before, the first one stays."""
    if UNUSED.due_at(tx, new.file_id) is None:
        raise Refusal("timed-out", "The file took more than a day to arrive. Send it again.")
    sql = "SELECT * FROM attachments WHERE owner_id = ? AND upload_key = ?"
    if first := tx.one(StoredAttachment, sql, owner_id, key):
        if (first.sha256, first.name) != (sha256, new.name):
            raise Refusal("conflict", "That key was used for a different file. Pick a new key.")
        discard(tx, new.file_id)
        new = first.attachment
    else:
        tx.insert(
            "attachments",
            file_id=new.file_id,
            name=new.name,
            mime=new.mime,
            size=new.size,
            sha256=sha256,
            owner_id=owner_id,
            upload_key=key,
        )
    _renew(tx, new.file_id)
    return new


def attach(
    tx: Tx, files: Sequence[Attachment], channel_id: ChannelId, source_event_id: SourceEventId
) -> None:
    for file in files:
        tx.insert(
            "attachment_uses",
            file_id=file.file_id,
            channel_id=channel_id,
            source_event_id=source_event_id,
        )
        UNUSED.clear(tx, file.file_id)


def keep(tx: Tx, file: Attachment) -> None:
    """For a file that something other than a message refers to."""
    UNUSED.clear(tx, file.file_id)


def stop_keeping(tx: Tx, file_id: str) -> None:
    """Undoes `keep`. Unless it is in a message, it is due to be discarded."""
    if not channels_with(tx, file_id):
        UNUSED.set(tx, file_id, tx.now)


def lend(tx: Tx, files: Sequence[Attachment], assignment_id: SessionId) -> None:
    for file in files:
        tx.run(
            "INSERT OR IGNORE INTO attachment_loans (file_id, assignment_id) VALUES (?, ?)",
            file.file_id,
            assignment_id,
        )
        _renew(tx, file.file_id)


def discard(tx: Tx, file_id: str) -> None:
    """For a file that is in no message. Its bytes go only once this has committed."""
    tx.run("DELETE FROM attachments WHERE file_id = ?", file_id)
    UNUSED.clear(tx, file_id)
    _ask_for_removal(tx, file_id)


def release(tx: Tx, file_id: str) -> None:
    """Discard an upload that has served its purpose, unless it is in a message."""
    if not channels_with(tx, file_id):
        discard(tx, file_id)


def discard_all_in(tx: Tx, channel_id: ChannelId) -> None:
    """For a Channel that shares no file with another."""
    sql = "DELETE FROM attachment_uses WHERE channel_id = ? RETURNING file_id"
    for file_id in set(tx.column(sql, channel_id)):
        discard(tx, file_id)


def erase(tx: Tx, event_ids: Sequence[SourceEventId], file_ids: Sequence[FileId]) -> None:
    """These messages carry nothing any more. The caller has removed the bytes of these files."""
    among = "IN (SELECT value FROM json_each(?))"
    tx.run(f"DELETE FROM attachment_uses WHERE source_event_id {among}", as_json(event_ids))
    tx.run(f"DELETE FROM attachments WHERE file_id {among}", as_json(file_ids))
    for file_id in file_ids:
        UNUSED.clear(tx, file_id)
        REMOVAL.clear(tx, file_id)


def removed(tx: Tx, file_id: FileId) -> None:
    REMOVAL.clear(tx, file_id)


def find(db: Db, file_id: str) -> StoredAttachment | None:
    return db.one(StoredAttachment, "SELECT * FROM attachments WHERE file_id = ?", file_id)


def bytes_of(db: Db, owner_id: str) -> int:
    return db.value("SELECT sum(size) FROM attachments WHERE owner_id = ?", owner_id) or 0


def channels_with(db: Db, file_id: str) -> list[ChannelId]:
    return db.column("SELECT DISTINCT channel_id FROM attachment_uses WHERE file_id = ?", file_id)


def only_in(
    db: Db, file_ids: Collection[FileId], event_ids: Iterable[int], intent_ids: Iterable[int] = ()
) -> list[FileId]:
    """Those that exist, and that nothing but these messages and Outbox Intents carries."""
    if not file_ids:
        return []
    return db.column(
        """SELECT file_id FROM attachments WHERE file_id IN (SELECT value FROM json_each(?1))
            AND NOT EXISTS (SELECT 1 FROM attachment_uses WHERE file_id = attachments.file_id
                            AND source_event_id NOT IN (SELECT value FROM json_each(?2)))
            AND NOT EXISTS (SELECT 1 FROM outbox_intents WHERE file_id = attachments.file_id
                            AND intent_id NOT IN (SELECT value FROM json_each(?3)))""",
        as_json(list(file_ids)),
        as_json(list(event_ids)),
        as_json(list(intent_ids)),
    )


def is_lent(db: Db, file_id: str, assignment_id: SessionId) -> bool:
    sql = "SELECT 1 FROM attachment_loans WHERE file_id = ? AND assignment_id = ?"
    return bool(db.value(sql, file_id, assignment_id))


def uses(
    db: Db, channel_id: ChannelId, id_or_name: str | None, before: int, limit: int
) -> list[Use]:
    """Newest first."""
    return db.all(
        Use,
        """SELECT use_id, file_id, source_event_id
           FROM attachment_uses CROSS JOIN attachments USING (file_id)
           WHERE channel_id = ?1 AND use_id < ?2 AND (?3 IS NULL OR ?3 IN (file_id, name))
           ORDER BY use_id DESC LIMIT ?4""",
        channel_id,
        before,
        id_or_name,
        limit,
    )


def _renew(tx: Tx, file_id: FileId) -> None:
    if UNUSED.due_at(tx, file_id) is not None:
        UNUSED.set(tx, file_id, tx.now + UNUSED_SECONDS)


def _ask_for_removal(tx: Tx, file_id: str) -> None:
    REMOVAL.set(tx, file_id, tx.now + _RETRY_SECONDS)
    tx.publish(FileDiscarded(FileId(file_id)))


UNUSED = Deadline("unused-file", discard)
REMOVAL = Deadline("file-removal", _ask_for_removal)
