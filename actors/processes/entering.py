"""Runs a program in the namespaces of a keeper, and stays until all that it started has ended.

    python -I -S entering.py REPORT NAMESPACE... -- PROGRAM [ARGUMENT...]

REPORT and each NAMESPACE are descriptors. If processes are left when the program ends, its status
is written to REPORT. This starts once for each command, so it imports as little as it can.
"""

import ctypes
import os
import sys

_PR_SET_NAME = 15
_PR_SET_CHILD_SUBREAPER = 36
_ENDING_SIGNALS = (1, 2, 15)
_DEFAULT, _IGNORE = 0, 1
_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ.

_libc = ctypes.CDLL(None, use_errno=True)


def main(report: int, namespaces: list[int], argv: list[str]) -> int:
    os.set_inheritable(report, False)
    for each in namespaces:
        if _libc.setns(each, 0):
            os.write(2, f"The sandbox is gone: {os.strerror(ctypes.get_errno())}\n".encode())
            return 126
        os.close(each)
    if inside := os.fork():  # Only a child is among the keeper's processes.
        return _status(os.waitpid(inside, 0)[1])
    # Orphans stay below this process, where the command's reaper measures and finds them.
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    # A command's `pkill python` is not meant for it.
    _libc.prctl(_PR_SET_NAME, b"sandbox")
    _handle(_ENDING_SIGNALS, _IGNORE)
    if (program := os.fork()) == 0:
        _handle((*_ENDING_SIGNALS, *_IGNORED_BY_PYTHON), _DEFAULT)
        os.execv(argv[0], argv)
    while (ended := os.wait())[0] != program:
        pass
    status = _status(ended[1])
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        os.write(report, b"%d" % status)
        while True:
            os.wait()
    except ChildProcessError:
        return status


def _handle(signals: tuple[int, ...], how: int) -> None:
    for number in signals:
        _libc.signal(number, ctypes.c_void_p(how))


def _status(waited: int) -> int:
    code = os.waitstatus_to_exitcode(waited)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    _end = sys.argv.index("--")
    _report, *_namespaces = map(int, sys.argv[1:_end])
    os._exit(main(_report, _namespaces, sys.argv[_end + 1 :]))
