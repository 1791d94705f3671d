"""No test here looks up a name or connects to anything but a server that it started itself."""

import socket
from contextlib import suppress
from ipaddress import ip_address

import httpx2
import pytest

from actors.net import network
from tests.kit.hands import Hands
from tests.kit.world import Puppet, open_world


class Internet:
    """A fake resolver and dialler. `names` holds each name's answers; the last one repeats."""

    def __init__(self):
        self.names = {"site.example": [["93.184.216.34"]]}
        self.pages = {"/": lambda: httpx2.Response(200, text="hello")}
        self.down = set()
        self.own_ports = set()  # On loopback: these are really dialled.
        self.dialled = []
        self.proxies = []
        self._dial = network.dial

    async def resolve(self, host):
        with suppress(ValueError):
            return [ip_address(host)]
        with suppress(OSError):
            return [ip_address(socket.inet_aton(host))]
        if host not in self.names:
            raise socket.gaierror("no such name")
        answers = self.names[host]
        return [ip_address(each) for each in (answers.pop(0) if answers[1:] else answers[0])]

    async def dial(self, request, proxy):
        self.dialled.append(request)
        self.proxies.append(proxy)
        first = httpx2.URL(proxy) if proxy else request.url
        if first.host == "127.0.0.1" and first.port in self.own_ports:
            return await self._dial(request, proxy)
        return httpx2.MockTransport(self._answer)

    def _answer(self, request):
        if request.url.host in self.down:
            raise httpx2.ConnectError("refused")
        return self.pages.get(request.url.path, lambda: httpx2.Response(404))()

    def serve(self, path, status=200, **response):
        self.pages[path] = lambda: httpx2.Response(status, **response)

    def redirect(self, path, to):
        self.serve(path, 302, headers={"Location": to, "Set-Cookie": "id=1"})


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    fake = Internet()
    monkeypatch.setattr(network, "resolve", fake.resolve)
    monkeypatch.setattr(network, "dial", fake.dial)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return fake


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "home", Puppet()) as opened:
        yield opened


@pytest.fixture
async def ada(world):
    return await Hands.of_orchestrator(world)
