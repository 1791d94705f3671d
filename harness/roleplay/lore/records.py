from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Literal, NamedTuple

from msgspec import Struct

from harness.roleplay.library.records import AssetId, Position, Role
from harness.roleplay.lore.macros import Macros

MAX_SCAN_DEPTH = 1000

# For each entry that is sticky or cooling down, how long the chat was when it fired.
Timers = Mapping[str, int]

Cause = Literal["constant", "sticky", "key", "recursion"]
Obstacle = Literal[
    "budget", "chance", "group", "cooldown", "delay", "condition", "secondary-keys", "slow-pattern"
]


class ScannedMessage(NamedTuple):
    speaker: str
    text: str


class Scan(Struct, frozen=True, kw_only=True):
    messages: Sequence[
        ScannedMessage
    ]  # The newest, oldest first. `compiling.reach` says how many matter.
    length: int  # Of the whole chat, in messages.
    macros: Macros  # Its seed also decides chance and groups.
    budget: int  # In tokens.
    ceiling: float = inf  # Not even an entry that ignores the budget takes the total past this.
    timers: Timers = {}  # From the last turn that still stands.
    holds: Callable[[str], bool] = lambda condition: False  # Judges a `state_condition`.
    depth: int = 2
    recursive: bool = True


class Fired(Struct, frozen=True):
    book_id: AssetId
    entry_id: int
    title: str
    cause: Cause
    key: str  # The one that matched, as the entry has it.
    step: int  # 0 for the chat itself, then each round of recursion.
    position: Position
    depth: int
    role: Role
    order: int
    tokens: int
    text: str  # Without decorators, and with macros expanded. It may be empty.


class Missed(Struct, frozen=True):
    book_id: AssetId
    entry_id: int
    title: str
    obstacle: Obstacle
    key: str


class Activation(Struct, frozen=True):
    fired: list[Fired]  # By ascending order, as each position wants them.
    missed: list[Missed]  # The first 100.
    timers: dict[str, int]  # For the next turn.
    tokens: int
