"""`shell` in its sandbox, beside a plain spawn of the same command and beside bubblewrap alone."""

import subprocess
from functools import partial

from benchmarks.tools.bench import Bench

_BUBBLEWRAP = "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev bash -c"
_ROWS = {
    "shell: true": ("true", "bash -c", 100),
    "shell: true, beside a sandbox that hides nothing": ("true", _BUBBLEWRAP, 100),
    "shell: 100 MB of output": ("yes | head -c 100000000", "bash -c", 5),
}


async def measure(bench: Bench) -> None:
    for label, (command, beside, runs) in _ROWS.items():
        tool = partial(bench.tool, "shell", command=command)
        await bench.compare(label, tool, beside, partial(_spawn, beside, command), runs=runs)


def _spawn(program: str, command: str) -> None:
    subprocess.run([*program.split(), command], stdout=subprocess.PIPE, check=True)
