"""A secret with hosts never enters a sandbox. Its stand-in does, and is exchanged on the way out.

That happens in a request's address and headers. A body is left alone: a server may publish it.
"""

import base64
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

import h11

from harness.errors import Refusal


def of(name: str) -> str:
    """It needs no quoting in a URL, and stays valid in a file or a remote that keeps it."""
    return f"botharness-secret-{name}-stand-in"


def exchanged(request: h11.Request, values: Mapping[str, str]) -> h11.Request:
    def plain(text: bytes) -> bytes:
        for name, value in values.items():
            text = text.replace(of(name).encode(), value.encode())
        return text

    def in_header(value: bytes) -> bytes:
        scheme, _, login = value.partition(b" ")
        with suppress(ValueError):
            if scheme.lower() == b"basic":
                return b"Basic " + base64.b64encode(plain(base64.b64decode(login, validate=True)))
        return plain(value)

    target = request.target
    for name, value in values.items():
        target = target.replace(of(name).encode(), quote(value, safe=":").encode())
    try:
        headers = [(name, in_header(value)) for name, value in request.headers.raw_items()]
        return h11.Request(method=request.method, target=target, headers=headers)
    except h11.ProtocolError:
        raise Refusal("invalid-params", "That secret cannot stand in a header.") from None
