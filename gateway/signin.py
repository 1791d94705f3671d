"""How a browser gets in: a one-time link, which gives it a cookie and a key.

A browser sends a cookie to every port of a name, so other servers on this machine get it too. So a
request needs the cookie and a ticket signed with the key, which the page never sends.

Whoever has the port while the host is down can serve a page that reads the browser's storage. So
the key stays in a page's memory. What is stored is a *pass*, made from the key for one run of the
host, which a new page trades for the key. After a restart, a page that is still open makes the new
pass. Over HTTPS, where no other can serve a page, the pass is a lasting one.
"""

import logging
import re
import secrets
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import trio

from actors.kernel.pulse import Pulse
from gateway import proofs
from harness import decoding
from harness.errors import Refusal
from harness.files import write_private
from harness.ids import mint

logger = logging.getLogger(__name__)

LINK_SECONDS = 600
COOKIE_SECONDS = 30 * 86_400
_MAX_LINKS = 100
_SIGNED_OUT = re.compile(r"([0-9a-f]{32})(?: ([0-9]{10})\b)?")


class SignIn(NamedTuple):
    browser: str
    expires: int


class SignIns:
    """Both halves are signed with the gateway token: they outlive restarts, and end with that.

    They hold only while the host listens at `address`. Once it has moved, whoever has its old port
    could otherwise pass a page's requests on to it, and so pose as the host.

    Only signing out is stored, so one can still sign in to a host whose disk is full.
    """

    def __init__(
        self, token: str, now: Callable[[], float], signed_out: Path, address: str = ""
    ) -> None:
        self._key = proofs.sign(token, "sign-ins", address)
        self._now = now
        self._file = signed_out
        self._links: dict[str, float] = {}
        self._pairings: dict[str, float] = {}
        self._ended = Pulse()
        self._saving = trio.Lock()
        # Each profile needs a name of its own, because ports share cookies.
        self.cookie_name = f"botharness-{proofs.sign(token, 'name')[:8]}"
        self.drafts_secret = proofs.sign(token, "drafts")  # It outlasts a sign-in, as drafts do.

    def new_code(self) -> str:
        return self._issue(self._links, secrets.token_urlsafe(24))

    def new_pairing(self) -> str:
        """For an extension: its id, and a secret with which it proves itself once."""
        extension_id = self._issue(self._pairings, mint("ext"))
        return f"{extension_id}.{self.pairing_secret(extension_id)}"

    def pairing_secret(self, extension_id: str) -> str | None:
        is_fresh = self._is_running(self._pairings.get(extension_id, 0), LINK_SECONDS)
        return self._signature(f"pairing {extension_id}")[:32] if is_fresh else None

    def spend_pairing(self, extension_id: str) -> None:
        if not self._is_running(self._pairings.pop(extension_id, 0), LINK_SECONDS):
            raise Refusal("unauthorized", "That pairing code is used or too old. Get a new one.")

    def extension_key(self, extension_id: str) -> str:
        return self._signature(f"extension {extension_id}")

    def redeem(self, code: str, current: SignIn | None) -> SignIn | None:
        """Works once for a fresh code. A browser keeps its id, so a sign-out ends every tab."""
        if not self._is_running(self._links.pop(code, 0), LINK_SECONDS):
            return None
        logger.info("a browser signed in")
        browser = current.browser if current else secrets.token_hex(16)
        return SignIn(browser, int(self._now()) + COOKIE_SECONDS)

    def cookie(self, sign_in: SignIn) -> str:
        text = f"{sign_in.browser}.{sign_in.expires}"
        return f"{text}.{self._signature(f'cookie {text}')}"

    def key(self, sign_in: SignIn) -> str:
        return self._signature(f"key {sign_in.browser}")

    def named_by(self, cookie: str | None) -> SignIn | None:
        """The live sign-in that a cookie is from. That does not show who has sent it."""
        text, _, signature = (cookie or "").rpartition(".")
        if not proofs.same(signature, self._signature(f"cookie {text}")):
            return None
        browser, _, expires = text.partition(".")
        live = browser not in self._signed_out and self._is_running(int(expires), COOKIE_SECONDS)
        return SignIn(browser, int(expires)) if live else None

    async def end(self, sign_in: SignIn) -> None:
        """Takes effect at once, even if it cannot be stored."""
        now = int(self._now())
        self._signed_out[sign_in.browser] = now + 2 * COOKIE_SECONDS
        self._ended.fire()
        logger.info("a browser signed out")
        with trio.CancelScope(shield=True):
            async with self._saving:
                lines = [f"{b} {until}\n" for b, until in self._signed_out.items() if until > now]
                try:
                    await trio.to_thread.run_sync(
                        write_private, self._file, "".join(lines).encode()
                    )
                except OSError as error:
                    logger.warning("the host will forget a sign-out when it restarts: %s", error)

    async def until_over(self, sign_in: SignIn) -> None:
        with trio.move_on_after(max(0, sign_in.expires - self._now())):
            await self._ended.until(lambda: sign_in.browser in self._signed_out)

    @cached_property
    def _signed_out(self) -> dict[str, int]:
        """Each with the time by which every cookie of that browser has expired anyway."""
        text = decoding.as_text(self._file.read_bytes()) if self._file.exists() else ""
        latest = int(self._now()) + 2 * COOKIE_SECONDS  # For a line whose time was spoilt.
        return {browser: int(until or latest) for browser, until in _SIGNED_OUT.findall(text)}

    def _issue(self, fresh: dict[str, float], code: str) -> str:
        fresh[code] = self._now() + LINK_SECONDS
        while len(fresh) > _MAX_LINKS:
            del fresh[next(iter(fresh))]
        return code

    def _is_running(self, expires: float, seconds: float) -> bool:
        """What a fast clock has dated does not last until the right one gets there."""
        return 0 < expires - self._now() < 2 * seconds

    def _signature(self, text: str) -> str:
        return proofs.sign(self._key, text)
