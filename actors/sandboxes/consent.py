"""Which hosts one command may reach. The first connection to each asks the Human."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import trio

from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access import approvals, exposure
from harness.access.approvals import ApprovalsChanged
from harness.access.records import HOST_POWER, ApprovalState, Need
from harness.errors import Refusal
from harness.sessions.records import Session

MOST_CARDS_AT_ONCE = 5

_SHOWN_CHARACTERS = 4000


class Consent:
    def __init__(
        self,
        database: Database,
        facts: Facts,
        session: Session,
        command: str,
        on_asking: Callable[[bool], None],
    ) -> None:
        self.reached: set[str] = set()
        self.asking: set[str] = set()
        self._database = database
        self._facts = facts
        self._session = session
        self._command = _shown(command)
        self._on_asking = on_asking
        self._refused: dict[str, Refusal] = {}
        self._turns: dict[str, trio.Lock] = defaultdict(trio.Lock)
        self._cards = trio.Semaphore(MOST_CARDS_AT_ONCE)
        self._changed = Pulse()

    async def require(self, host: str) -> None:
        """`host` is as in a rule. Each connection is checked, so removing a rule holds at once."""
        need = Need(f"{HOST_POWER}{host}", f"let a command connect to {host}", self._command)
        allowed_by = partial(approvals.allowed_by, session=self._session, tool="shell", need=need)
        async with self._turns[host]:
            if refusal := self._refused.get(host):
                raise refusal.with_traceback(None)
            if host in self.reached and self._database.peek(allowed_by):
                return
            async with self._cards:
                # A card that it shared with another command goes when that one ends.
                while (state := await self._ask(host, need)) is ApprovalState.CANCELLED:
                    pass
            if state is not ApprovalState.ALLOWED:
                who = "The Human denied" if state is ApprovalState.DENIED else "Nobody approved"
                why = f"{who} the connection to {host}. Do not work around that."
                raise self._refused.setdefault(host, Refusal("denied", why))
            self.reached.add(host)
            await self._database.write(partial(exposure.note, session_id=self._session.session_id))

    async def answers(self) -> None:
        """Wait until no card is open, and the connections that waited have heard."""
        await self._changed.until(lambda: not self.asking)
        for turn in list(self._turns.values()):
            async with turn:
                pass

    async def _ask(self, host: str, need: Need) -> ApprovalState:
        database, session = self._database, self._session
        with trio.CancelScope(shield=True):  # Or a card could be left that nothing waits for.
            asked = await database.commit(lambda tx: approvals.ask(tx, session, "shell", need))

        def state() -> ApprovalState:
            return database.peek(partial(approvals.get, approval_id=asked.approval_id)).state

        if asked.state is not ApprovalState.PENDING:
            return asked.state
        self.asking.add(host)
        self._on_asking(True)
        try:
            with self._facts.listen(ApprovalsChanged, self._changed.fire, session.bot_id):
                await self._changed.until(lambda: state() is not ApprovalState.PENDING)
            return state()
        except trio.Cancelled:
            with trio.CancelScope(shield=True), suppress(Refusal, ActorGone):
                await database.commit(partial(approvals.cancel, approval_id=asked.approval_id))
            raise
        finally:
            self.asking.discard(host)
            self._on_asking(bool(self.asking))
            self._changed.fire()


def _shown(command: str) -> str:
    """It is the host that is asked about. The digest keeps a rule for one command to that one."""
    if len(command) <= _SHOWN_CHARACTERS:
        return command
    digest = hashlib.sha256(command.encode()).hexdigest()
    return f"{command[:_SHOWN_CHARACTERS]}\n[… {len(command):,} characters, SHA-256 {digest}]"
