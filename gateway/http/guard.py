"""Who may talk to the gateway. The same rules hold for HTTP and WebSocket, on loopback too."""

import hmac
from dataclasses import dataclass
from urllib.parse import urlsplit

from harness.errors import Refusal

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})


@dataclass(frozen=True)
class Guard:
    """No forwarding header is believed, and neither is a client's address."""

    token: str
    bound_name: str
    public_names: frozenset[str] = frozenset()

    def check_site(self, host: str | None, origin: str | None, local_address: str) -> None:
        """Refuse what a page on another site could make a browser send.

        A foreign `Host` is how DNS rebinding looks. An `Origin` must be the very address that was
        asked for, port included, or a public name.
        """
        name = hostname(f"//{host or ''}")
        if name not in {*_LOOPBACK, *self.public_names, self.bound_name, local_address}:
            raise Refusal(
                "forbidden-host", "This host does not go by that name. Start it with --public-name."
            )
        if origin is None or hostname(origin) in self.public_names:
            return
        if origin.lower() not in (f"http://{host}".lower(), f"https://{host}".lower()):
            raise Refusal("forbidden-origin", "Pages from other sites may not use this host.")

    def check_token(self, authorization: str | None, *, for_metrics: bool = False) -> None:
        scheme, _, given = (authorization or "").partition(" ")
        tokens = [self.token, metrics_token(self.token)] if for_metrics else [self.token]
        matches = any(hmac.compare_digest(given.strip().encode(), t.encode()) for t in tokens)
        if scheme.lower() != "bearer" or not matches:
            which = "from `botharness metrics-token`" if for_metrics else "in gateway.json"
            raise Refusal(
                "unauthorized", f"Send `Authorization: Bearer TOKEN`, with the token {which}."
            )


def metrics_token(token: str) -> str:
    """It changes with the gateway's token, which cannot be worked out from it."""
    return "metrics-" + hmac.new(token.encode(), b"metrics", "sha256").hexdigest()


def hostname(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        return None if "@" in parts.netloc else parts.hostname
    except ValueError:
        return None
