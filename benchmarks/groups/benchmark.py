"""What a group's messages cost a bot in each attention mode, and waking 100 bots at once."""

from pathlib import Path

from benchmarks.groups.attention import AttentionPlan, measure_attention
from benchmarks.groups.fan_out import FanOutPlan, measure_fan_out
from benchmarks.kit.options import Options
from benchmarks.kit.result import Result


class Plan(Options, frozen=True, kw_only=True):
    attention: AttentionPlan = AttentionPlan()
    fan_out: FanOutPlan = FanOutPlan()


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    await measure_attention(folder / "attention", plan.attention, result)
    await measure_fan_out(folder / "fan-out", plan.fan_out, result)
    return result
