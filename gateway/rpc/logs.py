"""Tells a client that a Session's log has grown.

The watcher looks, rather than the writer telling, so a step pays nothing for being watchable.
"""

from contextlib import suppress
from functools import partial

import trio

from actors.store.database import Database
from gateway.protocol import SessionGrew
from gateway.rpc import frames
from gateway.rpc.outgoing import Outgoing
from harness.errors import Refusal
from harness.ids import SessionId
from harness.sessions import log

MAX_FOLLOWED = 32
_LOOK_SECONDS = 0.2


class LogWatch:
    """Has a task only while its client follows something."""

    def __init__(self, database: Database, outgoing: Outgoing, nursery: trio.Nursery) -> None:
        self._database = database
        self._outgoing = outgoing
        self._nursery = nursery
        self._told: dict[SessionId, int] = {}
        self._looking = False

    def follow(self, session_id: SessionId) -> SessionGrew:
        if session_id not in self._told and len(self._told) >= MAX_FOLLOWED:
            raise Refusal(
                "too-large", f"A connection follows {MAX_FOLLOWED} Sessions. Unsubscribe from one."
            )
        self._told[session_id] = seq = self._length(session_id)
        if not self._looking:
            self._looking = True
            self._nursery.start_soon(self._look)
        return SessionGrew(session_id, seq)

    def drop(self, session_id: SessionId) -> None:
        self._told.pop(session_id, None)

    async def _look(self) -> None:
        while self._told:
            await trio.sleep(_LOOK_SECONDS)
            with suppress(Refusal):  # In recovery mode no log grows.
                for session_id, told in self._told.items():
                    if (seq := self._length(session_id)) != told:
                        self._told[session_id] = seq
                        self._outgoing.put(frames.notification(SessionGrew(session_id, seq)))
        self._looking = False

    def _length(self, session_id: SessionId) -> int:
        return self._database.peek(partial(log.length, session_id=session_id))
