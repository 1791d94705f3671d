"""`shell` in its sandbox, beside a plain spawn of the same command."""

import subprocess
from functools import partial

from benchmarks.tools.bench import Bench

_COMMANDS = {
    "shell: true": ("true", 100),
    "shell: 100 MB of output": ("yes | head -c 100000000", 5),
}


async def measure(bench: Bench) -> None:
    for label, (command, runs) in _COMMANDS.items():
        tool = partial(bench.tool, "shell", command=command)
        await bench.compare(label, tool, "bash -c", partial(_spawn, command), runs=runs)


def _spawn(command: str) -> None:
    subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, check=True)
