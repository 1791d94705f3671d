"""Runs one program, and kills all that it started when it ends or when the host lets go.

    python -I -S reaper.py PROFILE LIFELINE WILL [LIMIT...] -- PROGRAM [ARGUMENT...]

LIFELINE is a socket whose other end only the host holds, so the system closes it however the host
ends. The reaper writes 12 bytes to it: the program's pid, or a negated errno if it did not start.
If it kills the program for passing a LIMIT, the name of that follows.
WILL is a descriptor of input for `worker.py`, which runs if the program is cut short, or else -1.
If PROGRAM is `ENTER`, its arguments are for `entering.py`, which saves starting an interpreter.

This starts once for each child, unless `forker.py` forks it, so it imports as little as it can.
"""

import ctypes
import os
import select
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from harness.sandbox.watching import Watch

ENTER = "<enter>"

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_NICENESS = 10
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def run(words: list[str], tell: "Callable[[int, bool], None] | None" = None) -> None:
    """Never returns. `tell` gets the exit status, and whether no will is left to carry out."""
    end, cleanup = words.index("--"), int(words[2])
    ended = _reap(words[0], int(words[1]), cleanup, words[3:end], words[end + 1 :])
    status = 128 + signal.SIGKILL if ended is None else ended
    is_over = ended is not None or cleanup == -1
    if tell:
        tell(status, is_over)
    if not is_over:
        os.dup2(cleanup, 0)
        os.execv(sys.executable, [sys.executable, "-I", __file__.rpartition("/")[0] + "/worker.py"])
    os._exit(status)


def _reap(
    profile: str, lifeline: int, cleanup: int, limits: list[str], argv: list[str]
) -> int | None:
    for descriptor in {lifeline, cleanup} - {-1}:
        os.set_inheritable(descriptor, False)
    # Orphans become the reaper's children, so neither `setsid` nor a double fork gets away.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *_FORWARDED):
        signal.signal(number, lambda *_: None)
    watch = _watch(profile, limits) if limits else None
    program, errno = _start(argv, watch)
    try:
        # A reader sees the end of a pipe only when every copy of it is closed.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(nothing, descriptor)
        os.write(lifeline, b"%12d" % (-errno or program))
        status = _wait(program, lifeline, signals, watch)
    except ConnectionError:
        status = None
    finally:
        _kill_all(program)
    return status


def _watch(profile: str, limits: list[str]) -> "Watch":
    sys.path.append(__file__.rsplit("/", 3)[0])
    from harness.sandbox.watching import Watch

    return Watch(profile, limits)


def _give_way() -> None:
    """However hard the program works, the host and the reaper get a core when they need one."""
    os.nice(_NICENESS)
    try:
        # Linux weighs each session as a whole first, and the reaper has one of its own.
        group = os.open("/proc/self/autogroup", os.O_WRONLY)
        os.write(group, b"%d" % _NICENESS)
        os.close(group)
    except OSError:
        pass


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def _start(argv: list[str], watch: "Watch | None") -> tuple[int, int]:
    """The pid of the program, in a process group of its own, and an errno or 0."""
    if argv[0] == ENTER:
        sys.path.append(__file__.rpartition("/")[0])  # Its package is slow to import.
        entering = __import__("entering")
    failures, report = os.pipe()
    if (program := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            _give_way()
            if watch:
                watch.restrict()
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            if argv[0] == ENTER:
                _as_after_exec()
                os._exit(entering.main(argv[1:]))
            os.execvp(argv[0], argv)
        except OSError as error:
            os.write(report, b"%d" % (error.errno or 1))
        finally:
            os._exit(127)
    os.close(report)
    return program, int(os.read(failures, 16) or 0)


def _as_after_exec() -> None:
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGCHLD, *_FORWARDED):
        signal.signal(number, signal.SIG_DFL)
    for descriptor in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
        try:
            if not os.get_inheritable(descriptor):
                os.close(descriptor)
        except OSError:  # It was that of the listing.
            pass


def _wait(program: int, lifeline: int, signals: int, watch: "Watch | None") -> int | None:
    """The exit status as a shell gives it, or None if the host let go first."""
    events = select.poll()
    events.register(lifeline, select.POLLIN)
    events.register(signals, select.POLLIN)
    looked_at = time.monotonic()
    while True:
        left = None
        if watch and watch.pause:
            left = max(0, looked_at + watch.pause - time.monotonic()) * 1000
        if lifeline in (ready := dict(events.poll(left))):
            return None
        for number in os.read(signals, 256) if ready else b"":
            if number in _FORWARDED:
                _kill(program, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == program:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
        if watch and watch.pause and time.monotonic() >= looked_at + watch.pause:
            if passed := watch.look():
                _kill(-program)
                os.write(lifeline, passed.encode())
                return 128 + signal.SIGKILL
            looked_at = time.monotonic()


def _kill_all(program: int) -> None:
    if sys.platform != "linux":
        # With no way to adopt orphans, the tree has to be read before any of it dies.
        for pid in (*_descendants(), -program):
            _kill(pid)
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                _kill(-program)
                if not sum(map(_kill, _descendants())):
                    return  # What is left runs as another user.
                select.select([], [], [], 0.001)
    except ChildProcessError:
        return


def _kill(pid: int, number: int = signal.SIGKILL) -> bool:
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def _descendants() -> list[int]:
    """All that are in the reaper's session, or below one that is."""
    reaper = os.getpid()
    children: dict[int, list[int]] = {}
    for pid in _pids():
        try:
            parent = reaper if os.getsid(pid) == reaper else _parent(pid)
        except OSError:
            continue
        if pid != reaper:
            children.setdefault(parent, []).append(pid)
    found = children.pop(reaper, [])
    for pid in found:
        found += children.pop(pid, ())
    return found


if sys.platform == "linux":

    def _pids() -> list[int]:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208

    def _parent(pid: int) -> int:
        with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
            return int(stat.read().rpartition(b")")[2].split()[1])

else:
    _PROC_PIDT_SHORTBSDINFO = 13

    def _pids() -> list[int]:
        pids = (ctypes.c_int * 100_000)()
        count = ctypes.CDLL(None).proc_listallpids(pids, ctypes.sizeof(pids))
        return [pid for pid in pids[:count] if pid]

    def _parent(pid: int) -> int:
        info = (ctypes.c_uint32 * 16)()  # It begins with the pid and the parent's pid.
        ctypes.CDLL(None).proc_pidinfo(
            pid, _PROC_PIDT_SHORTBSDINFO, ctypes.c_uint64(0), info, ctypes.sizeof(info)
        )
        return int(info[1])


if __name__ == "__main__":
    run(sys.argv[1:])
