"""The least that makes a message durable. The floor stub and the disk probe both use it."""

from pathlib import Path

import apsw


class Journal:
    def __init__(self, folder: Path) -> None:
        self._connection = apsw.Connection(str(folder / "journal.db"))
        self._connection.pragma("journal_mode", "wal")
        self._connection.pragma("synchronous", "full")
        self._connection.pragma("fullfsync", True)
        self._connection.execute("CREATE TABLE IF NOT EXISTS messages (text TEXT NOT NULL)")

    def append(self, text: str) -> None:
        """Make one commit, and return once it is fsynced."""
        self._connection.execute("INSERT INTO messages (text) VALUES (?)", (text,))

    def close(self) -> None:
        self._connection.close()
