"""The Profile Writer Lease: at most one host for each profile."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from harness.errors import Refusal
from harness.home import Home


@contextmanager
def writer_lease(home: Home) -> Iterator[None]:
    """The OS holds the lease, so it ends with the process however that ends, and never expires.

    It locks a file of its own: closing a descriptor of the database would drop SQLite's locks.
    """
    home.create()
    with home.lease.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(
                "profile-in-use",
                f"Another host is running on {home.root}. Stop it with `botharness stop`, "
                "or choose another --home.",
            ) from None
        yield
