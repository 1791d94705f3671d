"""Compiling one large world book, and activating its lore."""

import random
import statistics
import string
import time
from pathlib import Path
from typing import Annotated

from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Cell, Result
from harness.roleplay.library.records import AssetId, Book, LoreEntry, NumberedEntry
from harness.roleplay.lore.activation import activate
from harness.roleplay.lore.compiling import CompiledBook
from harness.roleplay.lore.macros import Macros
from harness.roleplay.lore.records import Scan, ScannedMessage

TABLE = "Lore"

_TURNS = 200
_BUDGET = 8000


class Plan(Options, frozen=True, kw_only=True):
    entries: Annotated[Count, "In the book."] = 5000


async def measure(plan: Plan, folder: Path) -> Result:
    """A tenth of the entries have a pattern for a key, a tenth a macro, and all name two others."""
    chance = random.Random(1)

    def word(length: int) -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    names = [word(8) for _ in range(plan.entries)]
    filler = [word(chance.randint(2, 7)) for _ in range(2000)]

    def prose(words: int, mentions: int) -> str:
        chosen = chance.choices(filler, k=words) + chance.choices(names, k=mentions)
        return " ".join(chance.sample(chosen, len(chosen)))

    def entry(number: int, name: str) -> NumberedEntry:
        special = {0: (rf"/(?<!not )\b{name}s?\b/i",), 1: (f"{{{{user}}}}'s {name}", name)}
        keys = special.get(number % 10, (name, word(6), f"{word(5)} {word(5)}"))
        text = "{{char}} knows: " + prose(80, 2)
        return NumberedEntry(number, 1, LoreEntry(keys=keys, content=text, order=number % 200))

    entries = [entry(number, name) for number, name in enumerate(names)]
    started = time.process_time()
    book = CompiledBook(AssetId("book"), 1, Book("Large"), entries)
    compiling = time.process_time() - started
    times, fired = [], []
    for turn in range(_TURNS):
        messages = [ScannedMessage("Ada", prose(300, 4)), ScannedMessage("User", prose(60, 2))]
        macros = Macros(char="Ada", seed=str(turn))
        scan = Scan(messages=messages, length=2 * turn, macros=macros, budget=_BUDGET)
        started = time.process_time()
        fired.append(len(activate([book], scan).fired))
        times.append(time.process_time() - started)
    result = Result.timed_in(folder, plan)
    figures: dict[str, Cell] = {
        f"Compiling {plan.entries:,} entries (ms of CPU)": 1000 * compiling,
        "Activation, p50 / p99 (ms of CPU)": Latency.of(times),
        f"Entries fired in a turn, within {_BUDGET:,} tokens": statistics.mean(fired),
    }
    result.column(TABLE, figures, "Measured")
    return result
