"""How a browser gets in: a one-time link, and then a cookie that scripts cannot read."""

import hmac
import secrets
from collections.abc import Callable

LINK_SECONDS = 600
COOKIE_SECONDS = 30 * 86_400
_MAX_LINKS = 100


class SignIns:
    """A cookie is signed with the gateway token: it outlives restarts, and ends with that."""

    def __init__(self, token: str, now: Callable[[], float]) -> None:
        self._key = token.encode()
        self._now = now
        self._links: dict[str, float] = {}
        # Browsers share cookies between ports, so each profile needs a name of its own.
        self.cookie_name = f"botharness-{self._signature('name')[:8]}"

    def new_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._links[code] = self._now() + LINK_SECONDS
        while len(self._links) > _MAX_LINKS:
            del self._links[next(iter(self._links))]
        return code

    def redeem(self, code: str) -> str | None:
        """The cookie's value, the first time that a fresh code is shown."""
        if not self._is_running(self._links.pop(code, 0), LINK_SECONDS):
            return None
        expires = str(int(self._now()) + COOKIE_SECONDS)
        return f"{expires}.{self._signature(expires)}"

    def accepts(self, cookie: str | None) -> bool:
        expires, _, signature = (cookie or "").partition(".")
        genuine = hmac.compare_digest(signature.encode(), self._signature(expires).encode())
        return genuine and self._is_running(int(expires), COOKIE_SECONDS)

    def _is_running(self, expires: float, seconds: float) -> bool:
        """What a fast clock has dated does not last until the right one gets there."""
        return 0 < expires - self._now() < 2 * seconds

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, f"cookie {text}".encode(), "sha256").hexdigest()
