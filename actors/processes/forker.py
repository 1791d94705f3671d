"""Forks the reapers of one sandbox's commands, which saves each the start of an interpreter.

    python -I -S forker.py CONTROL

An order comes over the socket CONTROL as descriptors, in as many messages as they need. The first
holds its words. The second is a socket for the reaper's pid, a space and its exit status, and ends
when the reaper has. The others are those that the reaper would have inherited.

It stays outside the sandbox, and exits when CONTROL is closed. Its reapers do not depend on it.
"""

import fcntl
import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

MOST_DESCRIPTORS = 200  # In one message. Linux takes 253.
MORE, LAST = b"+", b"."


def main(control: socket.socket) -> None:
    sys.path += [__file__.rpartition("/")[0], __file__.rsplit("/", 3)[0]]
    for each in ("reaper", "entering", "harness.sandbox.watching"):
        __import__(each)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So that the system collects them.
    received: list[int] = []
    while (message := socket.recv_fds(control, 1, MOST_DESCRIPTORS))[0]:
        received += message[1]
        if message[0] == LAST:
            with suppress(OSError):  # A machine that is out of processes fails only this order.
                if os.fork() == 0:
                    try:
                        control.close()
                        _become_reaper(*received)
                    finally:
                        os._exit(1)
            while received:
                os.close(received.pop())


def _become_reaper(order: int, ending: int, *given: int) -> None:
    os.setsid()
    os.write(ending, b"%d " % os.getpid())
    words, variables, numbers = marshal.loads(os.pread(order, os.fstat(order).st_size, 0))
    os.close(order)
    os.environ.clear()
    os.environb.update(variables)
    # By way of numbers that none of them is to have.
    ending, *moved = (_moved(each, max(numbers) + 1) for each in (ending, *given))
    for descriptor, number in zip(moved, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)

    def tell(status: int, is_over: bool) -> None:
        os.set_inheritable(ending, True)
        try:
            os.write(ending, b"%d" % status)
        except OSError:  # The host is gone, and the will is still to be carried out.
            return
        if is_over:
            os.close(ending)

    sys.modules["reaper"].run(list(map(os.fsdecode, words)), tell)


def _moved(descriptor: int, least: int) -> int:
    copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, least)
    os.close(descriptor)
    return copy


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
