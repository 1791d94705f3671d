"""Who is timed. A new peer is a new file and an entry here."""

import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.deepseek import DEEPSEEK
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.contestants.nanobot import NANOBOT
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.isolation import NO_NAMESPACE, can_isolate
from benchmarks.kit.options import Options
from benchmarks.kit.result import Result

CONTESTANTS = {
    each.name.split()[0].lower(): each for each in (BOTHARNESS, FLOOR, LANGGRAPH, DEEPSEEK, NANOBOT)
}
Name = StrEnum("Name", list(CONTESTANTS))  # type: ignore[misc]


class Contest(Options, frozen=True, kw_only=True):
    """The options of a benchmark that sets contestants side by side."""

    only: Annotated[tuple[Name, ...], f"One of {', '.join(CONTESTANTS)}. Repeatable."] = ()

    def usual(self) -> Sequence[Contestant]:
        return list(CONTESTANTS.values())

    @property
    def contestants(self) -> list[Contestant]:
        """Where no peer can be cut off from the network, only those that were named take part."""
        if self.only:
            return [each for name, each in CONTESTANTS.items() if name in self.only]
        return [each for each in self.usual() if not each.environment or can_isolate()]

    def prepare(self) -> bool:
        super().prepare()
        if not self.only and self.contestants != self.usual():
            print(f"The peers are left out. {NO_NAMESPACE}", file=sys.stderr)
        environments = [each.environment for each in self.contestants if each.environment]
        if environments and not can_isolate():
            raise SystemExit(NO_NAMESPACE)
        for environment in environments:
            environment.ensure()
        return bool(environments)


def judge_lead(result: Result, measure: str, times: Mapping[Contestant, float], lead: int) -> None:
    """The target that the fastest peer takes `lead` times as long as BotHarness, if both ran."""
    peers = [each for each in times if each.environment]
    if peers and BOTHARNESS in times:
        best = min(peers, key=times.__getitem__)
        ratio = times[best] / times[BOTHARNESS]
        result.target(f"{measure}: {best.name}'s / ours", ratio, "at least", lead)
