import os
from ipaddress import ip_address

import pytest

from actors.browser import programs
from actors.net import network
from tests.browser.sites import serve


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve, all to loopback. `localhost` is another site than 127.0.0.1."""
    if not programs.find() and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    known = dict.fromkeys(["127.0.0.1", "localhost", "alias.test", "bots.example"], "127.0.0.1")

    async def resolve(host):
        if host not in known:
            raise OSError("no such name")
        return [ip_address(known[host])]

    monkeypatch.setattr(network, "resolve", resolve)
    return known


@pytest.fixture
def site():
    with serve() as served:
        yield served


@pytest.fixture
def other():
    with serve("localhost") as served:
        yield served
