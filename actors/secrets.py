"""The secrets that must be in no tool's result: the host's own, and passwords that a bot typed."""

import secrets
from dataclasses import dataclass, field

import trio

from actors.store.database import Database
from harness.errors import Refusal
from harness.home import Home
from harness.ids import SessionId
from harness.models import held
from harness.redaction import SHORTEST, Redactor

MAX_SESSIONS = 256  # Whose passwords are kept.
MAX_PASSWORDS = 200  # Of each.

_STAND_IN = "[password "


@dataclass(repr=False)
class _Typed:
    by_stand_in: dict[str, str] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)  # Of those that are blanked elsewhere.
    with_held: Redactor | None = None


class Secrets:
    """Passwords are in memory only. An Assignment and its Subagents share theirs."""

    def __init__(self, home: Home, database: Database) -> None:
        self.changing = trio.Lock()  # Held while a bot's file of secrets is read and written.
        self._home = home
        self._database = database
        self._tokens: set[str] = set()
        self._typed: dict[SessionId, _Typed] = {}
        self._stamp: object = None
        self._held: list[str] = []
        self._redactor = Redactor(())

    def hold(self, *tokens: str) -> None:
        """For secrets that are not among the profile's keys."""
        self._tokens.update(tokens)

    def redactor(self, root_id: SessionId) -> Redactor:
        """For what a tool returns to this Session, with the keys as they are now."""
        others = self._database.peek(lambda db: db.recall(held.in_environment)) | self._tokens
        if (stamp := (held.stamp(self._home), others)) != self._stamp:
            self._held = [s for s in (*held.in_files(self._home), *others) if len(s) >= SHORTEST]
            self._stamp, self._redactor = stamp, Redactor(self._held)
            for each in self._typed.values():
                each.with_held = None
        if (typed := self._typed.get(root_id)) is None:
            return self._redactor
        typed.with_held = typed.with_held or Redactor(
            [*self._held, *typed.stand_ins], typed.stand_ins
        )
        return typed.with_held

    def passwords(self, root_id: SessionId) -> Redactor | None:
        """For what this Session's model writes."""
        typed = self._typed.get(root_id)
        return Redactor(typed.stand_ins, typed.stand_ins) if typed else None

    def stand_in(self, root_id: SessionId, password: str, *, certain: bool) -> str:
        """What the log has in its place. If `certain`, also wherever else it comes up."""
        if not password or _is_stand_in(password):
            return password
        typed = self._typed.pop(root_id, _Typed())
        self._typed[root_id] = typed  # The last to be forgotten.
        stand_in = typed.stand_ins.get(password) or f"{_STAND_IN}{secrets.token_hex(3)}]"
        typed.by_stand_in[stand_in], typed.with_held = password, None
        if certain and not _is_ordinary(password):
            typed.stand_ins[password] = stand_in
        if len(typed.by_stand_in) > MAX_PASSWORDS:
            typed.stand_ins.pop(typed.by_stand_in.pop(next(iter(typed.by_stand_in))), None)
        if len(self._typed) > MAX_SESSIONS:
            del self._typed[next(iter(self._typed))]
        return stand_in

    def to_type(self, root_id: SessionId, text: str) -> str:
        """The password, if the text stands for one."""
        if not _is_stand_in(text):
            return text
        if password := self._typed.get(root_id, _Typed()).by_stand_in.get(text):
            return password
        raise Refusal(
            "not-found",
            "That stands for a password which the Host no longer has. Type the password itself, "
            "or call browser_ask_sign_in.",
        )


def _is_stand_in(text: str) -> bool:
    return text.startswith(_STAND_IN) and text[len(_STAND_IN) + 6 :] == "]"


def _is_ordinary(password: str) -> bool:
    """Blanking `admin` or `1234` in all that follows would ruin commands and pages."""
    return len(password) < 6 or (len(password) <= 8 and password.isalpha() and password.islower())
