"""Timings, summarised."""

import math
import statistics
from collections.abc import Iterable
from typing import Self

from msgspec import Struct


class Latency(Struct, frozen=True):
    samples: int
    p50_ms: float
    p99_ms: float  # By nearest rank, so under 100 samples it is the slowest.

    @classmethod
    def of(cls, seconds: Iterable[float]) -> Self:
        ranked = sorted(1000 * duration for duration in seconds)
        p99 = ranked[math.ceil(len(ranked) * 99 / 100) - 1]
        return cls(len(ranked), statistics.median(ranked), p99)
