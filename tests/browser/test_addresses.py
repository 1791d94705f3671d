"""Where pages may reach. Every address here is a server that the test started."""

import os
import re
import socket
import ssl
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import trio
import trustme

from actors.browser.chromium import relay
from actors.browser.chromium.callers import user_at
from actors.browser.chromium.permits import Permits
from actors.net import tunnels
from actors.net.addresses import Rules
from harness.settings import hosts
from tests.browser.sites import Answer, serve
from tests.browser.surfing import Surfer, browser_pids, grant

WAYS = {"/image", "/frame", "/fetch", "/socket", "/worker", "/worker-socket", "/redirected"}


def probing(site, target):
    """A page that tries each way of reaching `target`, and says when all have ended."""
    connect = """new Promise(end => {{
        const socket = new WebSocket('ws://{}{}'); socket.onclose = end }})""".format
    site.pages |= {
        "/probe": f"""<body><a href={target.url}/popup target=_blank>Popup</a>
            <a href={target.url}/link>Link</a><iframe src={target.url}/frame></iframe><script>
            const get = (url) => fetch(url, {{mode: 'no-cors'}});
            Promise.allSettled([
                get('{target.url}/fetch'), get('/bounce'), {connect(target.host, "/socket")},
                new Promise(onerror =>
                    Object.assign(new Image, {{onerror, src: '{target.url}/image'}})),
                new Promise(end => new Worker('/worker.js').onmessage = end),
            ]).then(() => document.body.append('Ended'))</script>""",
        "/worker.js": f"""Promise.allSettled([fetch('{target.url}/worker', {{mode: 'no-cors'}}),
            {connect(target.host, "/worker-socket")}]).then(() => postMessage(1))""",
        "/bounce": Answer("", 302, {"Location": f"{target.url}/redirected"}),
    }


async def probe(surfer, site):
    opened = await surfer.open(f"{site.url}/probe")
    assert "not there" not in str(await surfer("browser_wait", text="Ended", seconds=30))
    return opened


async def test_a_private_host_is_open_only_to_the_bot_that_lists_it(world, site, other):
    probing(site, other)
    await world.add_bot("Bo")
    ada, bo = await Surfer.of(world, site, other), await Surfer.of(world, site, name="Bo")
    await probe(ada, site)
    assert set(other.hits) == WAYS

    other.hits.clear()  # The browser that they share now has connections and permits for it.
    assert "--private-host" in (await probe(bo, site))["notes"][0]
    for name in ("Popup", "Link"):
        assert "not on the public internet" in str((await bo.click(name))["notes"])
    assert len((await bo("browser_tabs"))["tabs"]) == 1
    for url in (other.url, f"{site.url}/bounce", site.url.replace("127.0.0.1", "alias.test")):
        assert (await bo.open(url))["code"] == "private-address"
    assert other.hits == []

    for url in (f"file://{world.home.token}", "chrome://version", "javascript:1", "data:,x", ""):
        assert (await bo.open(url))["code"] == "invalid-url"
    site.pages["/to-file"] = Answer("", 302, {"Location": f"file://{world.home.token}"})
    assert (await bo.open(f"{site.url}/to-file"))["code"] in ("open-failed", "invalid-url")
    assert (await bo.open("http://nowhere.test"))["code"] == "open-failed"

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("alias.test").configure_cert(tls)
    with serve("alias.test", tls) as impostor:
        await grant(world, site, impostor, name="Bo")
        assert "CERT_AUTHORITY" in (await bo.open(f"https://{impostor.host}"))["message"]
        await bo.observe()
        await bo.click("Advanced")
        assert "Proceed" not in await bo.observe()

    await grant(world, site)
    assert (await world.call("browser.status", bot_id="Ada"))["tabs"] == []
    assert (await ada.open(other.url))["code"] == "private-address"


async def test_the_gateway_is_closed_under_any_name_and_to_any_worker_or_protocol(world, site):
    port = urlsplit(world.endpoint.url).port
    names = [f"{name}:{port}" for name in ("127.0.0.1", "localhost", "alias.test")]
    names.append(f"bots.example:{site.server_port}")  # As behind a reverse proxy.
    ada = await Surfer.of(world, site)
    await world.call(
        "browser.set_access", bot_id="Ada", enabled=True, private_hosts=[*names, site.host]
    )
    for name in names:
        assert "gateway" in (await ada.open(f"http://{name}/healthz"))["message"]

    command = await trio.Path(f"/proc/{browser_pids(world)[0]}/cmdline").read_text()
    assert "--remote-debugging-port" not in command

    with serve() as unlisted, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        site.pages |= {
            "/shared.js": f"""onconnect = ({{ports}}) => fetch('{unlisted.url}')
                .finally(() => ports[0].postMessage(1))""",
            "/service.js": f"oninstall = e => e.waitUntil(fetch('{unlisted.url}'))",
            "/": f"""<body><script>
                const call = new RTCPeerConnection({{iceServers: [
                    {{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
                call.createDataChannel(''); call.setLocalDescription();
                Promise.allSettled([
                    new Promise(end => call.onicecandidate = e => e.candidate || end()),
                    new Promise(end => new SharedWorker('/shared.js').port.onmessage = end),
                    navigator.serviceWorker.register('/service.js'),
                ]).then(() => document.body.append('Ended'))</script>""",
        }
        await ada.open(site.url)
        assert "not there" not in str(await ada("browser_wait", text="Ended", seconds=30))
        assert unlisted.hits == []
        with pytest.raises(BlockingIOError):
            stun.recv(1)


async def relaying(permits, task_status):
    async with relay.open_entrances() as (entrances, flag), trio.open_nursery() as nursery:
        relay.start(nursery, permits, entrances)
        task_status.started(flag)


async def through(flag, site):
    """What a SOCKS client gets that asks the relay for the site's front page."""
    name, port = site.host.split(":")
    relay_port = int(re.search(r"http=socks5://127.0.0.1:(\d+)", flag)[1])
    async with await trio.open_tcp_stream("127.0.0.1", relay_port) as stream:
        await stream.send_all(b"\5\1\0\5\1\0\3%c%b" % (len(name), name.encode()))
        await stream.send_all(int(port).to_bytes(2))
        answer = b""
        async for chunk in stream:
            if (answer := answer + chunk) == b"\5\0\5\0\0\1" + bytes(6):
                await stream.send_all(b"GET / HTTP/1.0\r\n\r\n")
        return answer


async def test_the_relay_connects_only_by_permit_and_to_the_vetted_address(nursery, names):
    permits = Permits()
    flag = await nursery.start(relaying, permits)
    with serve("alias.test") as site:
        site.pages["/"] = "Vetted."
        assert (await through(flag, site))[:4] == b"\5\0\5\2"
        await permits.issue(site.url, Rules(hosts.parse(site.host), None))
        del names["alias.test"]
        assert (await through(flag, site)).endswith(b"Vetted.")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a connection is")
async def test_the_relay_serves_no_other_user(nursery, monkeypatch, site):
    permits, own = Permits(), os.geteuid()
    await permits.issue(site.url, Rules(hosts.parse(site.host), None))
    flag = await nursery.start(relaying, permits)
    monkeypatch.setattr(os, "geteuid", lambda: own + 1)
    with suppress(trio.BrokenResourceError):
        assert await through(flag, site) == b""
    assert site.hits == []

    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            ends = client.getsockname(), client.getpeername()
            assert user_at(*ends) == own
        assert user_at(*ends) is None  # It would read as root's.


async def test_the_hosts_own_proxy_is_given_the_address_and_not_the_name(nursery, monkeypatch):
    asked = []

    async def proxy(stream):
        asked.append(await stream.receive_some())
        await stream.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
        await stream.receive_some()
        await stream.send_all(b"Tunnelled.")

    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, proxy, [listener])
    monkeypatch.setenv("https_proxy", f"http://ada:pw@127.0.0.1:{listener.socket.getsockname()[1]}")
    monkeypatch.setenv("no_proxy", "elsewhere.test")
    monkeypatch.setattr(tunnels, "is_public", lambda address: True)
    permits = Permits()
    with serve("alias.test") as site:
        await permits.issue(site.url, Rules(hosts.parse(site.host), None))
        assert (await through(await nursery.start(relaying, permits), site)).endswith(b"Tunnelled.")
        assert asked[0].startswith(b"CONNECT 127.0.0.1:%d " % site.server_port)
        assert b"Basic YWRhOnB3" in asked[0]
