"""`glob` and `grep` beside ripgrep, on 10,000 files copied from Python's standard library."""

import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.tools.bench import Bench

_FILES = 10_000
_IGNORED = "".join(f"*.tmp{n}\ncache{n}/\n/out{n}/*.txt\n" for n in range(20)) + "!keep.tmp0\n"
_PATTERNS = {
    "a rare word": "getdefaulttimeout",
    "a regex": r"(?i)def \w+_(timeout|deadline)\(",
    "a common word": "import",
}


async def measure(bench: Bench) -> None:
    if not shutil.which("rg"):
        print("The search scenario needs ripgrep (rg) on PATH, and was skipped.", file=sys.stderr)
        return
    _plant(bench.folder)
    everything, few = str(bench.folder), str(bench.folder / "0")

    glob = partial(bench.tool, "glob", pattern="*parser*.py", path=everything)
    bare = partial(_ripgrep, "--files", "--glob", "*parser*.py", everything)
    await bench.compare("glob: 10,000 files", glob, "rg --files", bare, runs=10)
    grep = partial(bench.tool, "grep", pattern="import this", path=few)
    await bench.compare("grep: 20 files", grep, "rg", partial(_ripgrep, "import this", few))
    for label, pattern in _PATTERNS.items():
        grep = partial(bench.tool, "grep", pattern=pattern, path=everything)
        bare = partial(_ripgrep, pattern, everything)
        await bench.compare(f"grep: 10,000 files, {label}", grep, "rg", bare, runs=10)


def _plant(folder: Path) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    sources = sorted(
        path
        for path in (*library.glob("*.py"), *library.glob("*/*.py"))
        if path.parent.name not in ("site-packages", "test")
    )
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (folder / ".gitignore").write_text(_IGNORED)
    for number, source in zip(range(_FILES), cycle(sources)):
        (parent := folder / str(number // 20)).mkdir(exist_ok=True)
        shutil.copyfile(source, parent / f"{number}_{source.name}")


def _ripgrep(*arguments: str) -> None:
    command = ["rg", "--no-config", "--hidden", "--line-number", *arguments]
    subprocess.run(command, stdout=subprocess.PIPE, check=False)
