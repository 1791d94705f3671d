"""The figures on which BotHarness is compared, and how far ahead of the best peer it must be."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.peers.run import Results, Score
from benchmarks.targets import Verdict, verdict


class Measure(NamedTuple):
    title: str
    unit: str
    of: Callable[[Score], float]
    lead: float | None = None  # The target: the best peer's figure divided by ours.


def timings(results: Results) -> list[Measure]:
    waiting, crowd = results.plan.harvest.waiting, results.plan.crowd.conversations
    return [
        Measure("Wake p50", "ms", lambda score: score.wake.latency.p50_ms, 5),
        Measure("Wake p99", "ms", lambda score: score.wake.latency.p99_ms, 5),
        Measure(f"Harvest of {waiting} waiting", "ms", lambda s: s.harvest.latency.p50_ms, 20),
        Measure(f"{crowd} conversations at once", "ms", lambda score: score.crowd.p50_ms, 5),
        Measure("Launch to first request", "ms", lambda score: score.launch.p50_ms, 2),
    ]


MEMORY = Measure("Memory after use", "MiB", lambda score: score.after_use_mib)


def judge(results: Results) -> list[Verdict]:
    """A verdict on each target whose contestants ran."""
    if not (ours := results.scores.get(BOTHARNESS.name)):
        return []
    verdicts = []
    if peers := {name: score for name, score in results.scores.items() if score.packages}:
        for measure in timings(results):
            assert measure.lead
            best, name = min((measure.of(score), name) for name, score in peers.items())
            title = f"{measure.title}: {name} / ours"
            verdicts.append(verdict(title, best / measure.of(ours), "at least", measure.lead))
    delivered = min(crash.unprompted for crash in ours.crashes)
    return [
        *verdicts,
        verdict("Model calls for a harvest", ours.harvest.calls_per_burst, "at most", 1),
        verdict("Delivered unprompted", delivered, "at least", results.plan.crash.waiting),
    ]


def figure(value: float) -> str:
    """Three significant digits, or the whole number if that has more."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
