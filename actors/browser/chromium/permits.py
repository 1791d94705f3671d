"""Where the browser may connect.

Bots share a browser and differ in their rules, and a connection does not say whose it is. So each
request is held and vetted by its own bot's rules, which leaves a permit with the vetted addresses.
The relay connects only by permit, and resolves nothing: a second DNS answer leads nowhere, and
neither does whatever the browser wants for itself.

CDP announces a WebSocket but cannot hold it. These therefore use a relay port of their own, where
a permit serves once.
"""

from contextlib import suppress
from urllib.parse import urlsplit

import trio
from cachetools import TTLCache

from actors.kernel.pulse import Pulse
from actors.net import network
from actors.net.addresses import Address, Rules
from harness.errors import Refusal, require_at_most
from harness.quoting import clip
from harness.settings.hosts import HostPort

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_ANNOUNCE_SECONDS = 2


def require_web_url(url: str) -> None:
    require_at_most(8000, url, "The URL")
    if not url.lower().startswith(("http://", "https://")):
        raise Refusal("invalid-url", f"{clip(url, 200)} is not an http:// or https:// URL.")


def destination(url: str) -> HostPort:
    with suppress(ValueError, KeyError):
        parts = urlsplit(url)
        if parts.hostname:
            return HostPort.of(parts.hostname, parts.port or _PORTS[parts.scheme])
    raise Refusal("invalid-url", f"{clip(url, 200)} is not an http:// or https:// URL.")


class Permits:
    def __init__(self) -> None:
        now = trio.current_time
        self._names = TTLCache[str, list[Address]](4096, 60, now)
        self._requests = TTLCache[HostPort, list[Address]](4096, 120, now)
        self._sockets = TTLCache[str, tuple[HostPort, list[Address]]](4096, 120, now)
        self._issued = Pulse()

    async def issue(self, url: str, rules: Rules, socket_id: str | None = None) -> None:
        """Raises a `Refusal` if the rules forbid it."""
        target = destination(url)
        addresses = self._names.get(target.host) or await self._resolve(target.host)
        rules.vet(target, addresses)
        if socket_id:
            self._sockets[socket_id] = target, addresses
            self._issued.fire()
        else:
            self._requests[target] = addresses

    def withdraw(self, socket_id: str) -> None:
        self._sockets.pop(socket_id, None)

    async def for_request(self, target: HostPort) -> list[Address]:
        return self._requests.get(target, [])

    async def for_socket(self, target: HostPort) -> list[Address]:
        with trio.move_on_after(_ANNOUNCE_SECONDS):
            while True:
                for socket_id, (permitted, addresses) in list(self._sockets.items()):
                    if permitted == target:
                        self.withdraw(socket_id)
                        return addresses
                await self._issued.next()
        return []

    async def _resolve(self, host: str) -> list[Address]:
        try:
            # Browsers take these for loopback, whatever the system's resolver says.
            addresses = await network.resolve("localhost" if host.endswith(".localhost") else host)
        except (OSError, ValueError):
            raise Refusal("open-failed", f"There is no host named {clip(host, 200)}.") from None
        self._names[host] = addresses
        return addresses
