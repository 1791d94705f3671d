"""Who is timed. A new peer is a new file and an entry here."""

from collections.abc import Sequence
from enum import StrEnum

from benchmarks.contestant import Contestant
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.deepseek import DEEPSEEK
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.contestants.nanobot import NANOBOT
from benchmarks.isolation import NO_NAMESPACE, can_isolate, isolate

QUICK = [BOTHARNESS, FLOOR, LANGGRAPH]
CONTESTANTS = {each.name.split()[0].lower(): each for each in (*QUICK, DEEPSEEK, NANOBOT)}
Name = StrEnum("Name", list(CONTESTANTS))  # type: ignore[misc]


def prepare(contestants: Sequence[Contestant]) -> bool:
    """Install the peers while there is a network, then leave it. Return whether that worked."""
    environments = [each.environment for each in contestants if each.environment]
    if environments and not can_isolate():
        raise SystemExit(NO_NAMESPACE)
    for environment in environments:
        environment.ensure()
    return isolate()
