"""BotHarness timed beside its peers. `docs/contributing/benchmarks.md` gives the method."""

from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
