"""The wake late in a conversation, beside the wake early in one."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import open_stage

TABLE = "A long conversation"


class Plan(Options, frozen=True, kw_only=True):
    late_turn: Annotated[int, Meta(ge=20), "The turn compared with turn 20."] = 300
    early_turn: int = 20
    window: int = 20  # How many turns are timed around each of the two.
    pairs: int = 2


async def measure(plan: Plan, folder: Path) -> Result:
    """Time a young and an old conversation by turns, so that the machine's drift hits both."""
    result, rounds = Result.timed_in(folder, plan), []
    turns = plan.early_turn, plan.late_turn
    async with open_stage(BOTHARNESS, folder / "host") as stage:
        for _ in range(plan.pairs):
            both = [await stage.conversation_after(turn - plan.window // 2) for turn in turns]
            for _ in range(plan.window):
                rounds.append([await stage.wake(conversation) for conversation in both])
    early, late = map(Latency.of, zip(*rounds, strict=True))
    result.column(TABLE, {f"Wake around turn {turns[0]}": early, f"Around turn {turns[1]}": late})
    ratio = late.p50_ms / early.p50_ms
    result.target(
        f"Wake at turn {plan.late_turn} / at turn {plan.early_turn}", ratio, "at most", 1.3
    )
    return result
