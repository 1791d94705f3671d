"""Whose program is at the other end of a connection within this machine. Only Linux tells."""

import os
import socket
import struct
import sys

import trio

# From linux/netlink.h, linux/sock_diag.h and linux/inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_ANY = 0xFFFFFFFF
_LISTENING = 10
_HEADER = struct.Struct("=IHHII")
_ANSWER = struct.Struct("=4xH10x xB62xI")  # The message's type, the socket's state, and its user.


def is_another_users(connection: trio.SocketStream) -> bool:
    """False for this user and root, for another machine, and where the system does not say."""
    return _user_at_other_end(connection) not in (None, 0, os.geteuid())


def _user_at_other_end(connection: trio.SocketStream) -> int | None:
    if sys.platform != "linux":
        return None
    family = connection.socket.family
    ends = connection.socket.getpeername(), connection.socket.getsockname()
    addresses = [socket.inet_pton(family, end[0].partition("%")[0]) for end in ends]
    request = (
        struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY)
        + struct.pack("!HH16s16s", *(end[1] for end in ends), *addresses)
        + struct.pack("=III", 0, _ANY, _ANY)
    )
    header = _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(header + request)  # The answer is queued before this returns.
            kind, state, user = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
    except (OSError, struct.error):
        return None
    # For a connection that it does not have, the kernel offers any listener on that port.
    return int(user) if kind == _SOCK_DIAG_BY_FAMILY and state != _LISTENING else None
