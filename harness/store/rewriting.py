"""Changing a closed database so that no byte of what was removed stays in it or in its log."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from harness.files import swap_in, sync_file
from harness.store import schema
from harness.store.connection import connect
from harness.store.faults import DatabaseUnavailable
from harness.store.transaction import Tx


@contextmanager
def transaction(path: Path, now: float) -> Iterator[Tx]:
    """For a database that no Writer has open. Its facts reach nobody."""
    with _explaining():
        schema.upgrade(path, schema.generations())
        with closing(connect(path, read_only=False)) as connection:
            connection.pragma("foreign_keys", True)
            connection.pragma("fullfsync", True)
            connection.pragma("temp_store", "memory")
            with connection:
                connection.pragma("defer_foreign_keys", True)
                yield Tx(connection, now, synced=True)


def rebuild(path: Path, now: float, last_step: Callable[[Tx], object]) -> None:
    """Swap in a file of only the live rows. `last_step` takes effect with the swap or never."""
    staged = path.with_name(f"{path.name}.rebuilding")
    with _explaining(), closing(connect(path, read_only=False)) as current:
        # Leaving WAL mode removes the log, so no stale log can outlive the swap.
        if current.pragma("journal_mode", "delete") != "delete":
            raise DatabaseUnavailable("another program has it open")
        schema.discard(staged)
        try:
            staged.touch(0o600)
            current.execute("VACUUM INTO ?", (str(staged),))
            with transaction(staged, now) as tx:
                last_step(tx)
            with staged.open("rb") as file:
                sync_file(file.fileno())
            swap_in(staged, path)
        finally:
            schema.discard(staged)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (apsw.Error, OSError) as error:
        raise DatabaseUnavailable(error) from error
