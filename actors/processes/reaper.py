"""Runs one program, and kills all that it started when it ends or when the host lets go.

    python -I -S reaper.py PROFILE LIFELINE WILL PROGRAM [ARGUMENT...]

LIFELINE is a socket whose other end only the host holds, so the system closes it however the host
ends. The reaper writes one line to it: the program's pid, or a negated errno if it did not start.
WILL is a descriptor of input for `worker.py`, which runs if the program is cut short, or else -1.
PROFILE is there for whoever reads the output of `ps`.

This starts once for each child, so it imports as little as it can.
"""

import ctypes
import os
import select
import signal
import sys

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_NICENESS = 10
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def main(lifeline: int, cleanup: int, argv: list[str]) -> int:
    for descriptor in {lifeline, cleanup} - {-1}:
        os.set_inheritable(descriptor, False)
    # Orphans become the reaper's children, so neither `setsid` nor a double fork gets away.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *_FORWARDED):
        signal.signal(number, lambda *_: None)
    _give_way()
    program, errno = _start(argv)
    try:
        # A reader sees the end of a pipe only when every copy of it is closed.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(nothing, descriptor)
        os.write(lifeline, b"%d\n" % (-errno or program))
        status = _wait(program, lifeline, signals)
    except ConnectionError:
        status = None
    finally:
        _kill_all(program)
    if status is None and cleanup != -1:
        os.dup2(cleanup, 0)
        os.execv(sys.executable, [sys.executable, "-I", __file__.rpartition("/")[0] + "/worker.py"])
    return 128 + signal.SIGKILL if status is None else status


def _give_way() -> None:
    """However hard the program works, the host gets a core when it needs one."""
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


def _start(argv: list[str]) -> tuple[int, int]:
    """The pid of the program, in a process group of its own, and an errno or 0."""
    failures, report = os.pipe()
    if (program := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execvp(argv[0], argv)
        except OSError as error:
            os.write(report, b"%d" % (error.errno or 1))
        finally:
            os._exit(127)
    os.close(report)
    return program, int(os.read(failures, 16) or 0)


def _wait(program: int, lifeline: int, signals: int) -> int | None:
    """The exit status as a shell gives it, or None if the host let go first."""
    events = select.poll()
    events.register(lifeline, select.POLLIN)
    events.register(signals, select.POLLIN)
    while lifeline not in dict(events.poll()):
        for number in os.read(signals, 256):
            if number in _FORWARDED:
                _kill(program, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == program:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return None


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
    os._exit(main(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]))
