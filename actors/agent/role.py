"""What a role tells the turn loop. All policy enters here, so the loop has no branch for any."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from actors.tools.tool import Tool
from harness.models.records import Model
from harness.sessions.events import Failure, FailureCode, Input, TurnEnded, Usage
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

PAUSED = Failure(FailureCode.PAUSED, "The bot was paused.")


class Brief(NamedTuple):
    """What the next step runs under."""

    model: Model
    step_limit: int
    halt: Failure | None  # Set if no further model call may be made.
    toolsets: list[str]  # Those whose tools are declared to the model.
    persona: object  # Whatever the system prompt is made from. A change starts a new epoch,
    system_prompt: Callable[[], str]  # and only then is the prompt rendered again.


class Role(Protocol):
    """Each method that takes a `Tx` commits together with the log events around it."""

    session: Session
    tools: Mapping[str, Tool]
    resumes: bool  # Whether a turn that a crash left open goes on, or ends as interrupted.

    def brief(self, db: Db) -> Brief: ...

    def begin(self, tx: Tx, transcript: Transcript) -> list[Input] | None:
        """The inputs of a new turn, or None if there is to be none."""

    def steer(self, tx: Tx, transcript: Transcript) -> list[Input]:
        """The inputs that join the open turn before its next step."""

    def spend(self, tx: Tx, usage: Usage | None, estimate: int) -> None:
        """One model call was made. `estimate` stands in for tokens that were not reported."""

    def is_done(self, transcript: Transcript) -> bool:
        """Whether the results of the last response's calls end the turn."""

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        """The model has stopped without a call. Any input returned keeps the turn open."""

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        """Runs while `transcript` still shows the turn as open."""
