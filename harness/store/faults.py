"""Telling a broken database from a failed command."""

import apsw

from harness.errors import Refusal

DAMAGE = (apsw.CorruptError, apsw.NotADBError)

STORAGE_FAULTS = (
    *DAMAGE,
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.NoMemError,
    apsw.PermissionsError,
    apsw.ProtocolError,
    apsw.ReadOnlyError,
)


class DatabaseUnavailable(Refusal):
    def __init__(self, cause: object) -> None:
        super().__init__(
            "database-unavailable",
            f"The database cannot be used ({cause}). Check the disk and the profile's folder; "
            "the host keeps trying, and accepts nothing until it can store it.",
        )
        self.damaged = isinstance(cause, DAMAGE)


class SchemaAltered(DatabaseUnavailable):
    def __init__(self, generation: int, difference: str) -> None:
        Refusal.__init__(
            self,
            "database-unavailable",
            f"The database does not have the schema of its generation, {generation}: {difference}. "
            "It was left as it is. Undo that change, or restore a backup.",
        )
        self.difference = difference
        self.damaged = True


class DatabaseClosed(DatabaseUnavailable):
    """On purpose, and for a short time."""

    def __init__(self, why: str) -> None:
        Refusal.__init__(self, "database-unavailable", f"The database is closed: {why}. Try again.")
        self.damaged = False
