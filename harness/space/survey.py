"""Adding up a profile. It reads every folder and the whole database, so it is for a thread."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

from harness.bots import registry as bots
from harness.disk import Space
from harness.files import disk_bytes, walk
from harness.home import Home
from harness.ids import BotId, SessionId
from harness.sessions import stored
from harness.space import output, scratch
from harness.space.records import BotStorage, ScratchFolder, Storage, StorageKind, StoragePart
from harness.store import pages
from harness.store.transaction import Db

MOST_LISTED = 20

_OF_MESSAGES = ("source_events", "placements", "admissions", "message_index")  # How names begin.


class Survey:
    """The folders are added up at once, and the database, if it is open, by `add_database`."""

    def __init__(self, home: Home, before: float, at_work: Container[SessionId]) -> None:
        self._home, self._before, self._at_work = home, before, at_work
        self._bytes: Counter[StorageKind] = Counter()
        self._clearable: Counter[StorageKind] = Counter()
        self._by_name: Counter[str] = Counter()  # Of a bot's or a Session's folder.
        self._scratch: list[ScratchFolder] = []
        self._bots: list[BotStorage] = []
        kinds = {
            home.memories.name: StorageKind.MEMORY,
            home.audiences.name: StorageKind.MEMORY,
            home.attachments.name: StorageKind.ATTACHMENTS,
            home.outputs.name: StorageKind.OUTPUT,
            home.scratch.name: StorageKind.SCRATCH,
            home.browsers.name: StorageKind.BROWSER,
            home.desktops.name: StorageKind.COMPUTER,
            "mcp": StorageKind.MCP,
        }
        for path in home.real_root.iterdir():
            if kind := kinds.get(path.name):
                self._add_folder(kind, path.resolve())  # The Human may have moved it.
            else:
                is_database = path.name.startswith(home.database.name)
                kind = StorageKind.DATABASE if is_database else StorageKind.OTHER
                self._bytes[kind] += disk_bytes(path)
        for each in output.every(home):
            self._move(each.bytes, StorageKind.OUTPUT, each.kind)
            self._clearable[each.kind] += each.bytes * each.may_go(before, at_work)

    def add_database(self, db: Db) -> None:
        for table, size in pages.bytes_by_table(db).items():
            if table in stored.TABLES:
                self._move(size, StorageKind.DATABASE, StorageKind.LOGS)
            elif table.startswith(_OF_MESSAGES):
                self._move(size, StorageKind.DATABASE, StorageKind.MESSAGES)
        self._clearable[StorageKind.DATABASE] = pages.free_bytes(db)
        for each in scratch.finished(db, scratch.names(self._home), self._before):
            if each.assignment_id not in self._at_work:
                path = scratch.folder(self._home, each)
                about = (each.assignment_id, each.bot_id, each.purpose, each.updated_at)
                self._scratch.append(ScratchFolder(*about, str(path), disk_bytes(path)))
        self._clearable[StorageKind.SCRATCH] = sum(each.bytes for each in self._scratch)
        for session_id, bot_id in db.rows("SELECT session_id, bot_id FROM sessions"):
            self._by_name[bot_id] += self._by_name[session_id]
        named = bots.names(db, bots.pauses(db)).items()
        self._bots = [BotStorage(BotId(key), name, self._by_name[key]) for key, name in named]

    def result(self, dropped_checkpoints: int) -> Storage:
        self._move(dropped_checkpoints, StorageKind.MEMORY, StorageKind.CHECKPOINTS)
        self._clearable[StorageKind.CHECKPOINTS] = dropped_checkpoints
        parts = [
            StoragePart(kind, self._bytes[kind], self._clearable[kind]) for kind in StorageKind
        ]
        return Storage(
            bytes=self._bytes.total(),
            free_bytes=Space(self._home.root).free,
            before=self._before,
            parts=sorted(parts, key=lambda each: -each.bytes),
            bots=sorted(self._bots, key=lambda each: -each.bytes)[:MOST_LISTED],
            scratch=sorted(self._scratch, key=lambda each: -each.bytes)[:MOST_LISTED],
            scratch_count=len(self._scratch),
        )

    def _add_folder(self, kind: StorageKind, top: Path) -> None:
        for found in walk(top):
            self._bytes[kind] += (size := 512 * found.status.st_blocks)
            self._by_name[found.path.partition("/")[0].removesuffix("-audiences")] += size

    def _move(self, size: int, source: StorageKind, target: StorageKind) -> None:
        """The two were counted at different moments."""
        self._bytes[target] += size
        self._bytes[source] = max(0, self._bytes[source] - size)
