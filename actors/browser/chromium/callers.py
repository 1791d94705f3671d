"""Whose the other end of a loopback connection is. Chromium cannot log in to a SOCKS proxy."""

import socket
import struct
import sys
from contextlib import suppress

_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST = 4, 20, 1
_ESTABLISHED, _LISTENING = 1, 10
# See sock_diag(7): a `nlmsghdr`, and then an `inet_diag_req_v2` or an `inet_diag_msg`.
_QUESTION = struct.Struct("=IHH8xBB6x")
_ENDS = struct.Struct("!HH16s16s4xq")
_ANSWER = struct.Struct("=4xH11xB62xI")
_ANY_COOKIE = -1


def user_at(own: tuple[str, int], other: tuple[str, int]) -> int | None:
    """The user of the open TCP socket with these ends, if the system tells. It does not block."""
    if sys.platform == "linux":
        size = _QUESTION.size + _ENDS.size
        head = _QUESTION.pack(
            size, _SOCK_DIAG_BY_FAMILY, _REQUEST, socket.AF_INET, socket.IPPROTO_TCP
        )
        addresses = socket.inet_aton(own[0]), socket.inet_aton(other[0])
        with (
            suppress(OSError, struct.error),
            socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel,
        ):
            kernel.send(head + _ENDS.pack(own[1], other[1], *addresses, _ANY_COOKIE))
            kind, state, user = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
            # A closed socket reads as root's, and for one that has gone a listener may answer.
            if kind == _SOCK_DIAG_BY_FAMILY and state == (_ESTABLISHED if other[1] else _LISTENING):
                return int(user)
    return None
