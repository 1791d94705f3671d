"""The processes below another, and what they use, as Linux tells it in /proc.

The reaper of each command imports this, so it imports next to nothing itself.
"""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PROCESS_COUNTERS = (b"RssAnon", b"RssShmem", b"VmSwap")
_INODE_BYTES = 1024  # What the kernel holds for each file of a RAM disk.
_FIRST_INSIDE = 5  # Of a command's processes, one of so many is inside the sandbox.

_Fields = dict[bytes, int]


class ProcessTree:
    """This process must adopt orphans, so that none leaves the tree."""

    def __init__(self, ram_disks: list[str]) -> None:
        self._ram_disks = ram_disks
        self._is_below = {os.getpid(): True, 0: False}
        self._status: dict[int, _Fields] = {}
        self._new: set[int] = set()
        self._least_shared = _shared_on_machine()

    def refresh(self) -> None:
        """Of the machine's other processes, only those that are new are read."""
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        self._is_below = {pid: self._is_below[pid] for pid in (0, *pids) if pid in self._is_below}
        found = {pid: _status(pid) for pid in pids if self._holds(pid) and pid != os.getpid()}
        self._new = found.keys() - self._status.keys()
        self._status = {pid: status for pid, status in found.items() if status}

    @property
    def processes(self) -> int:
        return len(self._status)

    @property
    def threads(self) -> int:
        return sum(status.get(b"Threads", 1) for status in self._status.values())

    def memory_at_most(self) -> int:
        """Quick, and too high: pages that processes share count for each of them."""
        self._least_shared = min(self._least_shared, shared := _shared_on_machine())
        mapped = sum(_bytes(status, *_PROCESS_COUNTERS) for status in self._status.values())
        return mapped + max(self._in_ram_disks(), shared - self._least_shared)

    def memory(self) -> int:
        """All that the system cannot drop and read again, each page counted once."""
        private = shared = 0
        files: dict[int, int] = {}
        for pid, status in self._status.items():
            if not self._may_share_its_parents(pid):
                shares = _fields(f"/proc/{pid}/smaps_rollup")
                if b"Pss_Anon" in shares:
                    private += _bytes(shares, b"Pss_Anon", b"SwapPss")
                    shared += _bytes(shares, b"Pss_Shmem")
                else:  # It has just ended, or it may not be looked into.
                    private += _bytes(_status(pid), *_PROCESS_COUNTERS)
                private += _bytes(status, b"VmPTE")
            files |= _files_in_memory(pid)
        # What is mapped as shared is mostly those same files.
        return private + max(shared, self._in_ram_disks() + sum(files.values()))

    def written(self) -> int:
        """No less than it has put on any disk. A parent inherits the counts of the dead."""
        counts = [_fields(f"/proc/{pid}/io") for pid in (os.getpid(), *self._status)]
        return max(sum(each.get(name, 0) for each in counts) for name in (b"wchar", b"write_bytes"))

    def ticks(self) -> int:
        """The processor time that it has used."""
        lines = [_read(f"/proc/{pid}/stat") for pid in self._status]
        return sum(int(each) for line in lines for each in line.rpartition(b")")[2].split()[11:15])

    def _holds(self, pid: int) -> bool:
        line: list[int] = []
        while pid not in self._is_below:
            if pid in line or not (stat := _read(f"/proc/{pid}/stat")):
                return False  # An ancestor has just ended. The next look finds the new parent.
            line.append(pid)
            pid = int(stat.rpartition(b")")[2].split()[1])
        self._is_below |= dict.fromkeys(line, self._is_below[pid])
        return self._is_below[pid]

    def _may_share_its_parents(self, pid: int) -> bool:
        """Between `vfork` and `exec`, a child reports all of its parent's memory as its own."""
        status = self._status[pid]
        parent = self._status.get(status.get(b"PPid", 0), {})
        alike = all(status.get(name) == parent.get(name) for name in (b"VmSize", b"RssFile"))
        return alike or pid in self._new

    def _in_ram_disks(self) -> int:
        """Only a process inside the sandbox shows them. The others show this machine's folders."""
        used: dict[int, int] = {}
        for pid in list(self._status)[:_FIRST_INSIDE]:
            for path in self._ram_disks:
                try:
                    device = os.stat(inside := f"/proc/{pid}/root{path}").st_dev
                    if not os.path.exists(path) or os.stat(path).st_dev != device:
                        disk = os.statvfs(inside)
                        used[device] = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
                        used[device] += (disk.f_files - disk.f_ffree) * _INODE_BYTES
                except OSError:
                    break
        return sum(used.values())


def below(top: int) -> "Iterator[int]":
    """Each comes before its own children are read, so the caller can keep it from adding any."""
    found = _children(top)
    for pid in found:
        yield pid
        found += _children(pid)


def can_run(pid: int, *, unless_pending: int) -> bool:
    """Not if it is stopped or exiting, or is about to get a signal of that mask."""
    lines = (line.split(None, 2) for line in _read(f"/proc/{pid}/status").split(b"\n"))
    status = {each[0][:-1]: each[1] for each in lines if len(each) > 1}
    if b"VmSize" not in status and int(status.get(b"Threads", 0)) <= 1:
        return False
    pending = int(status[b"SigPnd"], 16) | int(status[b"ShdPnd"], 16)
    return status[b"State"] not in b"Tt" and not pending & unless_pending


def _children(pid: int) -> list[int]:
    lists = (_read(f"/proc/{pid}/task/{each}/children") for each in _names(f"/proc/{pid}/task"))
    return [int(child) for each in lists for child in each.split()]


def threads_on_machine() -> int:
    return int(_read("/proc/loadavg").partition(b"/")[2].partition(b" ")[0] or 0)


def _shared_on_machine() -> int:
    return _bytes(_fields("/proc/meminfo"), b"Shmem")


def _status(pid: int) -> _Fields:
    status = _fields(f"/proc/{pid}/status")
    if b"VmSize" not in status and status.get(b"Threads", 0) > 1:  # Its first thread has ended.
        for thread in _names(f"/proc/{pid}/task")[-1:]:
            status = _fields(f"/proc/{pid}/task/{thread}/status")
    return status


def _files_in_memory(pid: int) -> dict[int, int]:
    """The sizes of those that `memfd_create` made, by inode."""
    sizes = {}
    for name in _names(f"/proc/{pid}/fd"):
        try:
            if os.readlink(path := f"/proc/{pid}/fd/{name}").startswith("/memfd:"):
                file = os.stat(path)
                sizes[file.st_ino] = file.st_blocks * 512
        except OSError:
            continue
    return sizes


def _bytes(fields: _Fields, *names: bytes) -> int:
    return 1024 * sum(fields.get(name, 0) for name in names)


def _fields(path: str) -> _Fields:
    lines = (line.split(None, 2) for line in _read(path).split(b"\n"))
    return {each[0][:-1]: int(each[1]) for each in lines if len(each) > 1 and each[1].isdigit()}


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _read(path: str) -> bytes:
    """Empty if the process is gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
