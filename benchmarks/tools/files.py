"""`read_file`, `write_file` and `edit_file`, beside plain Python that syncs what it writes."""

import os
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.tools.bench import Bench

_LINE = "value = compute(first, second)  # A line of code.\n"


async def measure(bench: Bench) -> None:
    small, large = bench.folder / "small.py", bench.folder / "large.py"
    text = _LINE * 80
    small.write_text(text)
    large.write_text(_LINE * 800_000)

    floor = partial(bench.tool, "list_workspace_grants")
    await bench.compare("a tool that touches no file", floor, "nothing", lambda: None)
    read = partial(bench.tool, "read_file", path=str(small))
    await bench.compare("read_file: 4 KB", read, "read", small.read_text)
    read = partial(bench.tool, "read_file", path=str(large), line=799_000, limit=80)
    await bench.compare("read_file: end of 40 MB", read, "read", partial(_tail, large), runs=10)
    write = partial(bench.tool, "write_file", path=str(small), content=text)
    await bench.compare("write_file: 4 KB", write, "write, fsync", partial(_write, small, text))

    for label, path, lines in (("4 KB", small, 80), ("5 MB", large, 100_000)):
        path.write_text(_LINE * lines + "before\n")
        edit = partial(bench.tool, "edit_file", path=str(path), old_text="before", new_text="after")
        await bench.compare(f"edit_file: {label}", edit, "replace, fsync", partial(_undo, path))


def _tail(path: Path) -> None:
    with path.open() as file:
        list(islice(file, 799_000, 799_080))


def _write(path: Path, text: str) -> None:
    with path.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _undo(path: Path) -> None:
    _write(path, path.read_text().replace("after", "before"))
