"""Times lore activation over one large book: `python -m benchmarks.lore [ENTRIES]`."""

import random
import statistics
import string
import sys
import time

from harness.roleplay.library.records import AssetId, Book, LoreEntry, NumberedEntry
from harness.roleplay.lore.activation import activate
from harness.roleplay.lore.compiling import CompiledBook
from harness.roleplay.lore.macros import Macros
from harness.roleplay.lore.records import Scan, ScannedMessage

_TURNS = 200
_BUDGET = 8000


def main(size: int) -> None:
    """A tenth of the entries have a pattern for a key, a tenth a macro, and all name two others."""
    chance = random.Random(1)

    def word(length: int) -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    names = [word(8) for _ in range(size)]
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
    print(f"Compiling {size:,} entries: {(time.process_time() - started) * 1000:.0f} ms")
    times, fired = [], []
    for turn in range(_TURNS):
        messages = [ScannedMessage("Ada", prose(300, 4)), ScannedMessage("User", prose(60, 2))]
        macros = Macros(char="Ada", seed=str(turn))
        scan = Scan(messages=messages, length=2 * turn, macros=macros, budget=_BUDGET)
        started = time.process_time()
        fired.append(len(activate([book], scan).fired))
        times.append((time.process_time() - started) * 1000)
    cuts = statistics.quantiles(times, n=20)
    print(f"Activation: p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms of CPU time")
    print(f"Entries fired: {statistics.mean(fired):.0f} a turn, within {_BUDGET:,} tokens")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
