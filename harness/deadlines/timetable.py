"""A deadline is removed in the transaction that acts on it, so it fires once across restarts."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from harness.store.faults import STORAGE_FAULTS
from harness.store.transaction import Db, Fact, Tx

logger = logging.getLogger(__name__)

_FIRED_AT_ONCE = 100
_JITTER_SECONDS = 5  # A clock that is put back by less than this is just waited for.

KINDS: dict[str, "Deadline"] = {}


class DeadlineSet(Fact, frozen=True):
    pass


@dataclass(frozen=True)
class Deadline:
    """One kind of deadline. Each subject has at most one of a kind.

    Making it is all that declares it, so its module must be one that the host imports at launch.
    """

    kind: str
    action: Callable[[Tx, str], object]
    # When the clock is put back, a wait begins again and keeps its length. A deadline that belongs
    # to the calendar has this instead, which is told the subject, the jump and that length.
    replan: Callable[[Tx, str, float, float], object] | None = None

    def __post_init__(self) -> None:
        assert self.kind not in KINDS, f"there is already a deadline named {self.kind}"
        KINDS[self.kind] = self

    def set(self, tx: Tx, subject: str, due_at: float, *, unless_sooner: bool = False) -> None:
        if tx.run(
            """INSERT INTO deadlines (kind, subject, due_at, set_at)
               VALUES (?1, ?2, ?3, ?5)
               ON CONFLICT DO UPDATE SET due_at = ?3, set_at = ?5 WHERE NOT ?4 OR due_at > ?3""",
            self.kind,
            subject,
            due_at,
            unless_sooner,
            tx.now,
        ):
            tx.publish(DeadlineSet())

    def due_at(self, db: Db, subject: str) -> float | None:
        due_at: float | None = db.value(
            "SELECT due_at FROM deadlines WHERE kind = ? AND subject = ?", self.kind, subject
        )
        return due_at

    def subjects(self, db: Db) -> list[str]:
        return db.column("SELECT subject FROM deadlines WHERE kind = ?", self.kind)

    def clear(self, tx: Tx, subject: str) -> None:
        tx.run("DELETE FROM deadlines WHERE kind = ? AND subject = ?", self.kind, subject)

    def clear_prefixed(self, tx: Tx, prefix: str) -> None:
        tx.run("DELETE FROM deadlines WHERE kind = ? AND instr(subject, ?) = 1", self.kind, prefix)

    def bring_all_forward(self, tx: Tx) -> None:
        tx.run("UPDATE deadlines SET due_at = ? WHERE kind = ?", tx.now, self.kind)
        tx.publish(DeadlineSet())


def clear_all_of(tx: Tx, owner_id: str) -> None:
    """Of whatever kind, those whose subject begins with this id."""
    tx.run("DELETE FROM deadlines WHERE instr(subject, ?) = 1", owner_id)


def next_due(db: Db) -> float | None:
    due_at: float | None = db.value("SELECT min(due_at) FROM deadlines")
    return due_at


def is_ahead(db: Db, now: float) -> bool:
    """Whether a deadline was set by a clock that has since been put back."""
    return bool(db.value("SELECT 1 FROM deadlines WHERE set_at > ? LIMIT 1", now + _JITTER_SECONDS))


def rewind(tx: Tx) -> None:
    """Otherwise a clock that was a year fast for a moment would stop these for a year."""
    ahead = tx.rows(
        "SELECT kind, subject, due_at, set_at FROM deadlines WHERE set_at > ? LIMIT ?",
        tx.now + _JITTER_SECONDS,
        _FIRED_AT_ONCE,
    )
    for kind, subject, due_at, set_at in ahead:
        deadline, wait = KINDS[kind], due_at - set_at
        deadline.set(tx, subject, due_at if deadline.replan else tx.now + wait)
        if deadline.replan:
            deadline.replan(tx, subject, set_at - tx.now, wait)


def fire_due(tx: Tx) -> None:
    """Act on the oldest deadlines that are due. One that fails does not hold up the rest."""
    due = tx.rows(
        "SELECT kind, subject FROM deadlines WHERE due_at <= ? ORDER BY due_at LIMIT ?",
        tx.now,
        _FIRED_AT_ONCE,
    )
    for kind, subject in due:
        KINDS[kind].clear(tx, subject)
        try:
            tx.attempt(partial(_act, KINDS[kind], subject))
        except STORAGE_FAULTS:
            raise
        except Exception:
            logger.exception("the %s deadline of %s failed", kind, subject)


def _act(deadline: Deadline, subject: str, tx: Tx) -> None:
    deadline.action(tx, subject)
