"""The host's side of `gateway.proofs`: it sets challenges, and takes each one's ticket once."""

import re
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from gateway import proofs
from gateway.http.asgi import Scope, header
from harness.errors import Refusal, require

SUBPROTOCOL = "botharness"
TICKET_SECONDS = 60
RESUME_SECONDS = 3600
_NONCE = re.compile(r"[A-Za-z0-9_-]{16,128}")
_IN_QUERY = re.compile(r"(?P<target>.*)[?&]ticket=(?P<ticket>[^&]*)")
_PAST_THE_START = re.compile(r"bytes=0*[1-9][0-9]*-[0-9]*")


class Shown(NamedTuple):
    """A ticket, and the request that it came with."""

    ticket: str
    method: str
    target: str
    resumes: bool = False  # A browser repeats the address of a download that was interrupted.

    @property
    def challenge(self) -> str:
        return self.ticket.rpartition(".")[0]


class Tickets:
    """A challenge names this run of the host, so a ticket is void by the time the port is free.

    Only spent challenges are stored: whoever lacks the key can neither fill nor flush that store.
    """

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._began = now()
        self.run = secrets.token_hex(16)
        self._spent: dict[str, float] = {}

    def challenge(self, key: str, nonce: str, address: str) -> proofs.Challenge:
        require(_NONCE.fullmatch(nonce), "Give a `nonce` of 16 to 128 random letters and digits.")
        challenge = f"{self.run}-{int(self._now() - self._began)}-{secrets.token_hex(8)}"
        proof = proofs.host_proof(key, nonce, challenge, address)
        return proofs.Challenge(challenge, address, proof)

    def spend(self, key: str, shown: Shown) -> None:
        challenge = shown.challenge
        expected = proofs.ticket(key, challenge, shown.method, shown.target)
        ours = re.fullmatch(rf"{self.run}-([0-9]{{1,12}})-[0-9a-f]+", challenge)
        if not (proofs.same(shown.ticket, expected) and ours):
            raise _void()
        now = self._now()
        age = now - self._began - int(ours[1])
        if shown.resumes and age < RESUME_SECONDS:
            return
        if age >= TICKET_SECONDS or challenge in self._spent:
            raise _void()
        self._spent[challenge] = now
        while self._spent[oldest := next(iter(self._spent))] < now - TICKET_SECONDS:
            del self._spent[oldest]


def shown_by(scope: Scope) -> Shown | None:
    """A browser can give no header to a WebSocket or a download, so there are three places."""
    target, method = target_of(scope), scope.get("method", "GET")
    scheme, _, given = (header(scope, "authorization") or "").partition(" ")
    if scheme.lower() == proofs.SCHEME.lower():
        return Shown(given.strip(), method, target)
    if scope["type"] == "websocket":
        match scope["subprotocols"]:
            case [name, ticket] if name == SUBPROTOCOL:
                return Shown(ticket, method, target)
    elif method == "GET" and (found := _IN_QUERY.fullmatch(target)):
        resumes = _PAST_THE_START.fullmatch(header(scope, "range") or "") is not None
        return Shown(found["ticket"], method, found["target"], resumes)
    return None


def target_of(scope: Scope) -> str:
    query = scope["query_string"] and b"?" + scope["query_string"]
    return str((scope["raw_path"] + query).decode("latin-1"))


def _void() -> Refusal:
    return Refusal("unauthorized", "That ticket is wrong, used or too old. Get a new challenge.")
