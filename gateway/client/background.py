"""A nursery whose tasks only serve the block that opened it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio


@asynccontextmanager
async def open_background() -> AsyncIterator[trio.Nursery]:
    """The tasks end with the block, and an error leaves it bare, so `except Refusal` works.

    Errors of one type have one cause, as when a socket's reader and writer both see it close, and
    count as one. Only unlike errors leave as a group.
    """
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        errors = [error for error in group.exceptions if not isinstance(error, trio.Cancelled)]
        if len(set(map(type, errors))) != 1:
            raise
    else:
        return
    raise errors[0]
