"""Growth: wake latency late in a conversation against wake latency early in one."""

from msgspec import Struct

from benchmarks.kit.latency import Latency
from benchmarks.kit.stage import Stage


class GrowthPlan(Struct, frozen=True):
    early_turn: int = 20
    late_turn: int = 300
    window: int = 20  # How many turns are timed around each of the two.
    pairs: int = 3


class Growth(Struct, frozen=True):
    early: Latency
    late: Latency


async def measure_growth(stage: Stage, plan: GrowthPlan) -> Growth:
    """Time a young and an old conversation by turns, so that the machine's drift hits both."""
    early, late = [], []
    for _ in range(plan.pairs):
        old = await stage.conversation_after(plan.late_turn - plan.window // 2)
        young = await stage.conversation_after(plan.early_turn - plan.window // 2)
        for _ in range(plan.window):
            late.append((await stage.turn(old)).wake_seconds)
            early.append((await stage.turn(young)).wake_seconds)
    return Growth(Latency.of(early), Latency.of(late))
