"""The state of a Session, folded from its log."""

from dataclasses import dataclass, field

from harness.ids import SessionId
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Event,
    Input,
    InputCause,
    Outcome,
    Response,
    Stop,
    ToolCall,
    ToolResult,
    ToolStarted,
    TurnEnded,
    TurnResumed,
    TurnStarted,
)

_FRESH_INPUT = (InputCause.HUMAN, InputCause.REQUEST)


@dataclass
class Turn:
    number: int
    first_entry: int
    steps: int = 0  # Model calls since someone last asked for something.
    cut_steps: int = 0  # Responses in a row that the output limit ruined.
    resumes: int = 0  # Restarts since the last response.
    open_calls: dict[str, ToolCall] = field(default_factory=dict)
    in_flight: set[str] = field(default_factory=set)  # Open calls whose outside effect has begun.
    in_doubt: bool = False  # Such an effect was in flight at a crash.
    results: list[ToolResult] = field(default_factory=list)  # Of the last response's calls.


@dataclass
class Transcript:
    session_id: SessionId
    length: int = 0
    entries: list[Entry] = field(default_factory=list)
    epoch: EpochStarted | None = None
    bound_from: int = 0  # The first entry made under the present system prompt and tools.
    unsettled_from: int = 0  # The first entry after the last turn that did not fail.
    call_ids: set[str] = field(default_factory=set)
    turn: Turn | None = None  # The open turn.
    last_end: TurnEnded | None = None

    @property
    def next_turn(self) -> int:
        """The number of the open turn, or else of the one to come."""
        return self.last_end.turn + 1 if self.last_end else 1

    @property
    def open_turn(self) -> Turn:
        assert self.turn is not None, "no turn is open"
        return self.turn

    @property
    def turn_entries(self) -> list[Entry]:
        return self.entries[self.open_turn.first_entry :]

    def apply(self, event: Event) -> None:
        self.length += 1
        match event:
            case EpochStarted():
                if self.epoch is None or event.basis != self.epoch.basis:
                    self.bound_from = len(self.entries)
                self.epoch = event
            case TurnStarted():
                self.turn = Turn(event.turn, first_entry=len(self.entries))
            case TurnEnded():
                self.turn, self.last_end = None, event
                if event.outcome is not Outcome.FAILED:
                    self.unsettled_from = len(self.entries)
            case TurnResumed():
                self.open_turn.resumes += 1
                self.open_turn.in_doubt |= bool(self.open_turn.in_flight)
            case ToolStarted():
                self.open_turn.in_flight.add(event.call_id)
            case _:
                self._add(event, self.open_turn)

    def _add(self, entry: Entry, turn: Turn) -> None:
        self.entries.append(entry)
        match entry:
            case Input():
                turn.results = []
                if entry.cause in _FRESH_INPUT:
                    turn.steps = 0
            case Response():
                turn.steps += 1
                turn.cut_steps = turn.cut_steps + 1 if entry.stop is Stop.CUT else 0
                turn.resumes = 0
                turn.results = []
                turn.open_calls = {call.id: call for call in entry.calls}
                self.call_ids.update(turn.open_calls)
            case ToolResult():
                del turn.open_calls[entry.call_id]
                turn.in_flight.discard(entry.call_id)
                turn.results.append(entry)
