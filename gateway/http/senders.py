"""Who has sent a request. HTTP and WebSocket both ask here, with the request's ASGI scope."""

from typing import NamedTuple
from urllib.parse import parse_qsl

from gateway import proofs
from gateway.http.asgi import Scope, cookie, header
from gateway.http.guard import Guard
from gateway.http.tickets import Tickets, shown_by
from gateway.signin import SignIn, SignIns
from harness.errors import Refusal


class Sender(NamedTuple):
    sign_in: SignIn | None = None  # If it is a browser.
    greeting: str | None = None  # If it showed a ticket: the host's proof in return.


class Senders:
    def __init__(self, guard: Guard, sign_ins: SignIns) -> None:
        self._guard = guard
        self._sign_ins = sign_ins
        self.tickets = Tickets()

    def check_site(self, scope: Scope) -> None:
        self._guard.check_site(header(scope, "host"), header(scope, "origin"), scope["server"][0])

    def check_extension(self, scope: Scope) -> None:
        """No page can make a browser send such an `Origin`."""
        self._guard.check_site(header(scope, "host"), None, scope["server"][0])
        if not (header(scope, "origin") or "").startswith("chrome-extension://"):
            raise Refusal("forbidden-origin", "Only the browser extension may connect here.")

    def check_token(self, scope: Scope) -> None:
        self._guard.check_token(header(scope, "authorization"))

    def identify(self, scope: Scope, *, for_metrics: bool = False) -> Sender:
        """Refuses a request that has neither a good ticket nor the token."""
        if shown := shown_by(scope):
            sign_in = self.sign_in_named(scope)
            self.tickets.spend(key := self._key_of(sign_in, scope), shown)
            return Sender(sign_in, proofs.greeting(key, shown.challenge))
        self._guard.check_token(header(scope, "authorization"), for_metrics=for_metrics)
        return Sender()

    def challenge(self, scope: Scope, nonce: str) -> proofs.Challenge:
        ip, port = scope["server"]
        key = self._key_of(self.sign_in_named(scope), scope)
        return self.tickets.challenge(key, nonce, f"{ip} {port}")

    def sign_in_named(self, scope: Scope) -> SignIn | None:
        """By the cookie, which alone proves nothing."""
        return self._sign_ins.named_by(cookie(scope, self._sign_ins.cookie_name))

    def _key_of(self, sign_in: SignIn | None, scope: Scope) -> str:
        if sign_in is None:
            return self._guard.token
        key = self._sign_ins.key(sign_in)
        match dict(parse_qsl(scope["query_string"].decode("latin-1"))).get("pass"):
            case None:
                return key
            case "lasting":
                return proofs.browser_pass(key, "lasting")
            case _:
                return proofs.browser_pass(key, self.tickets.run)


def turned_away(refusal: Refusal) -> tuple[dict[str, str], int, dict[str, str]]:
    """The body, status and headers for a sender that was refused here."""
    body = {"code": refusal.code, "message": refusal.message}
    if refusal.code == "unauthorized":
        return body, 401, {"WWW-Authenticate": "Bearer"}
    return body, 403, {}
