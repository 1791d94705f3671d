"""A real schema in memory, so that a target can store what it has parsed."""

from contextlib import contextmanager
from functools import cache

import apsw

from harness.store import steps
from harness.store.transaction import Tx

NOW = 1_800_000_000


@cache
def _connection():
    connection = apsw.Connection(":memory:")
    steps.run(Tx(connection, NOW, synced=True), steps.generations())
    connection.pragma("foreign_keys", True)
    return connection


@contextmanager
def empty_profile():
    tx = Tx(_connection(), NOW, synced=True)
    tx.run("BEGIN")
    try:
        yield tx
    finally:
        tx.run("ROLLBACK")
