"""How a host and a client show each other that they have one key, without sending it. No I/O.

The client asks for a challenge, which comes with the host's proof. It then makes one request with a
ticket for that challenge. A WebSocket's first frame is the host's greeting for it. The key is the
gateway token, or for a browser its sign-in's key or pass. `web/core/host.js` is the browser's side.
"""

import hmac

from msgspec import Struct

SCHEME = "Ticket"  # Of the `Authorization` header.


class Challenge(Struct, frozen=True):
    challenge: str
    address: str  # The host's own end of the connection, as `IP PORT`.
    proof: str


def host_proof(key: str, nonce: str, challenge: str, address: str) -> str:
    return sign(key, "host", nonce, challenge, address)


def ticket(key: str, challenge: str, method: str, target: str) -> str:
    return f"{challenge}.{sign(key, 'client', challenge, method, target)}"


def greeting(key: str, challenge: str) -> str:
    return sign(key, "greeting", challenge)


def browser_pass(key: str, run: str) -> str:
    return sign(key, "pass", run)


def sign(key: str, *lines: str) -> str:
    return hmac.new(key.encode(), "\n".join(lines).encode(errors="replace"), "sha256").hexdigest()


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
