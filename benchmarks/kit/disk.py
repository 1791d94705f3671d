"""The machine's own disk, and the same with a slow flush, made alike for every contestant."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FLUSH_MS = 5
NO_SLOW_DISK = "The slow disk is left out. It needs Linux and a C compiler, `cc`."

_SOURCE = Path(__file__).with_name("slow_disk.c")


@dataclass(frozen=True)
class Disk:
    name: str
    library: Path | None = None

    def variables(self, folder: Path) -> dict[str, str]:
        """The environment variables that put a process with its files in `folder` on this disk."""
        if not self.library:
            return {}
        _counter(folder).write_bytes(bytes(8))
        return {"LD_PRELOAD": str(self.library), "SLOW_DISK_COUNTER": str(_counter(folder))}

    def delayed(self, folder: Path) -> int:
        """How many flushes it has delayed since a process was last put on it in `folder`."""
        return int.from_bytes(_counter(folder).read_bytes(), sys.byteorder) if self.library else 0


QUICK = Disk("quick disk")
SLOW = f"{FLUSH_MS} ms flush"


def disks(folder: Path) -> list[Disk]:
    """Those that this system can give. The slow one's library is compiled into `folder`."""
    if sys.platform != "linux" or not shutil.which("cc"):
        print(NO_SLOW_DISK, file=sys.stderr)
        return [QUICK]
    library = folder / "slow_disk.so"
    flags = ["-shared", "-fPIC", "-O2", f"-DDELAY_NS={FLUSH_MS * 10**6}"]
    subprocess.run(["cc", *flags, "-o", library, _SOURCE, "-ldl"], check=True)
    return [QUICK, Disk(SLOW, library)]


def _counter(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.flushes")
