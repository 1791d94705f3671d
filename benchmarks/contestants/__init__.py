"""Who is timed. A new peer is a new file and an entry here."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.deepseek import DEEPSEEK
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.contestants.nanobot import NANOBOT
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.isolation import NO_NAMESPACE, can_isolate, isolate
from benchmarks.kit.options import Options

QUICK = [BOTHARNESS, FLOOR, LANGGRAPH]
CONTESTANTS = {each.name.split()[0].lower(): each for each in (*QUICK, DEEPSEEK, NANOBOT)}
Name = StrEnum("Name", list(CONTESTANTS))  # type: ignore[misc]
Only = Annotated[tuple[Name, ...], "Time this contestant. Repeatable."]


class Contest(Options, frozen=True, kw_only=True):
    """The options of a benchmark that sets contestants side by side."""

    only: Only = ()

    def usual(self) -> Sequence[Contestant]:
        return list(CONTESTANTS.values())

    @property
    def contestants(self) -> list[Contestant]:
        """Where no peer can be cut off from the network, only those that were named take part."""
        if self.only:
            return [each for name, each in CONTESTANTS.items() if name in self.only]
        return [each for each in self.usual() if not each.environment or can_isolate()]

    def prepare(self) -> bool:
        if not self.only and self.contestants != self.usual():
            print(f"The peers are left out. {NO_NAMESPACE}", file=sys.stderr)
        environments = [each.environment for each in self.contestants if each.environment]
        if environments and not can_isolate():
            raise SystemExit(NO_NAMESPACE)
        for environment in environments:
            environment.ensure()
        return bool(environments)


def prepare(contestants: Sequence[Contestant]) -> bool:
    """Install the peers while there is a network, then leave it. Return whether that worked."""
    environments = [each.environment for each in contestants if each.environment]
    if environments and not can_isolate():
        raise SystemExit(NO_NAMESPACE)
    for environment in environments:
        environment.ensure()
    return isolate()
