"""A system call filter for the ways to the host that no namespace closes.

Those are the kernel's keyrings, which hold the user's secrets; sockets to the hypervisor; io_uring,
which opens sockets unseen; and new user namespaces, in which mounts could be rearranged.

It also refuses `fallocate`, which takes a whole disk in an instant. Programs then write instead, as
on any file system that lacks it.
"""

import errno
import os
import struct
from typing import NamedTuple


class _Calls(NamedTuple):
    architecture: int
    socket: int
    clone: int
    unshare: int
    fallocate: int
    keyrings: tuple[int, int, int]


_MACHINES = {
    "x86_64": _Calls(
        0xC000003E, socket=41, clone=56, unshare=272, fallocate=285, keyrings=(248, 249, 250)
    ),
    "aarch64": _Calls(
        0xC00000B7, socket=198, clone=220, unshare=97, fallocate=47, keyrings=(217, 218, 219)
    ),
}
_IO_URING_SETUP = 425
_CLONE3 = 435  # A filter cannot read its flags. The C library falls back to `clone`.
_X32_CALLS = 0x40000000
_CLONE_NEWUSER = 0x10000000
_AF_VSOCK = 40

_LOAD, _RETURN, _EQUALS, _AT_LEAST, _HAS_BIT = 0x20, 0x06, 0x15, 0x35, 0x45
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000


def program() -> bytes | None:
    """Classic BPF, or None on a processor whose system calls are not listed here."""
    if (calls := _MACHINES.get(os.uname().machine)) is None:
        return None
    absent = _step(_RETURN, _FAIL | errno.ENOSYS)
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_EQUALS, calls.architecture, skip_if=1), absent]
    steps += [_step(_LOAD, _NUMBER), _step(_AT_LEAST, _X32_CALLS, skip_unless=1), absent]
    for number in (*calls.keyrings, _IO_URING_SETUP, _CLONE3):
        steps += [_step(_EQUALS, number, skip_unless=1), absent]
    steps += [_step(_EQUALS, calls.fallocate, skip_unless=1)]
    steps += [_step(_RETURN, _FAIL | errno.EOPNOTSUPP)]
    for number, test, value in (
        (calls.socket, _EQUALS, _AF_VSOCK),
        (calls.clone, _HAS_BIT, _CLONE_NEWUSER),
        (calls.unshare, _HAS_BIT, _CLONE_NEWUSER),
    ):
        steps += [_step(_EQUALS, number, skip_unless=4), _step(_LOAD, _FIRST_ARGUMENT)]
        steps += [_step(test, value, skip_unless=1), _step(_RETURN, _FAIL | errno.EPERM)]
        steps.append(_step(_RETURN, _ALLOW))
    return b"".join([*steps, _step(_RETURN, _ALLOW)])


def _step(operation: int, value: int, *, skip_if: int = 0, skip_unless: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if, skip_unless, value)
