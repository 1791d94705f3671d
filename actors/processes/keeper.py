"""The first process of a Session's sandbox. Its namespaces and RAM disks last as long as it does.

    python -I -S keeper.py CONTROL

It sends its namespaces over the socket CONTROL, and then answers one request at a time. It sees
all of the host's files. A command cannot look into it, being in a user namespace below its own.
"""

import os
import signal
import socket
import stat
import sys

NAMESPACES = ("user", "mnt", "pid", "net")  # In the order in which they are entered.

_LISTENING = "0A"


def main(control: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A first process gets only signals it handles.
    own = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in NAMESPACES]
    socket.send_fds(control, [b"."], own)
    while request := control.recv(2**20):
        match os.fsdecode(request).split("\0"):
            case ["socket", family]:
                _send_socket(control, int(family))
            case ["ports"]:
                control.send(f". {' '.join(listening_ports())}".encode())
            case ["sweep"]:
                _kill_orphans()
                control.send(b".")
            case ["make", *words]:
                for path, kind, target in zip(words[::3], words[1::3], words[2::3], strict=True):
                    _make(path, kind, target)
                control.send(b".")


def _send_socket(control: socket.socket, family: int) -> None:
    try:
        with socket.socket(family) as made:
            socket.send_fds(control, [b"."], [made.fileno()])
    except OSError:
        control.send(b".")


def listening_ports() -> set[str]:
    rows = [line.split() for table in ("tcp", "tcp6") for line in _lines(f"/proc/net/{table}")[1:]]
    return {str(int(row[1].partition(":")[2], 16)) for row in rows if row[3] == _LISTENING}


def _kill_orphans() -> None:
    """Each command adopts its own. Those that come here are left over from one that was killed."""
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        for name in filter(str.isdigit, os.listdir("/proc")):
            if "PPid:\t1" in _lines(f"/proc/{name}/status"):
                os.kill(int(name), signal.SIGKILL)


def _make(path: str, kind: str, target: str) -> None:
    """No command is running. Whatever else one has left at `path` is put aside."""
    if os.path.lexists(path):
        mode = os.lstat(path).st_mode
        if (kind == "folder" and stat.S_ISDIR(mode)) or (kind == "file" and stat.S_ISREG(mode)):
            return
        os.rename(path, f"{path}.moved-{os.urandom(4).hex()}")
    if kind == "folder":
        os.mkdir(path)
    elif kind == "file":
        os.mknod(path)
    else:
        os.symlink(target, path)


def _lines(path: str) -> list[str]:
    try:
        with open(path, encoding="latin-1") as file:
            return file.read().splitlines()
    except OSError:
        return []


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
