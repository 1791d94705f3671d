"""What the host counts as it works. A note costs under a microsecond, and nothing runs between."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from harness.sessions.events import Usage

HOST_SECONDS = (0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)
MODEL_SECONDS = (0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0)
MAX_MODELS = 50


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)  # Up to each bound from the one before, then beyond.
        self.total = 0.0

    def note(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value


class ModelMeter:
    """The calls to one model. Each try of a retried call counts."""

    def __init__(self) -> None:
        self.seconds = Histogram(MODEL_SECONDS)
        self.outcomes = Counter[str](ok=0)
        self.tokens = Counter[str](input=0, cache_read=0, cache_write=0, output=0)

    def answered(self, seconds: float, usage: Usage | None) -> None:
        usage = usage or Usage()
        self.seconds.note(seconds)
        self.outcomes["ok"] += 1
        read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
        self.tokens["input"] += max(0, (usage.input_tokens or 0) - read - written)
        self.tokens["cache_read"] += read
        self.tokens["cache_write"] += written
        self.tokens["output"] += usage.output_tokens or 0


class ModelMeters(dict[str, ModelMeter]):
    """By the model's name. Past `MAX_MODELS`, the rest share one."""

    def __missing__(self, name: str) -> ModelMeter:
        return self.setdefault(name if len(self) < MAX_MODELS else "other", ModelMeter())
