"""Where pages may reach. Every address here is a server that the test started."""

import re
from urllib.parse import urlsplit

import trio

from tests.browsing.sites import Answer, serve
from tests.browsing.surfing import Surfer, browser_pids, grant

WAYS = {"/image", "/frame", "/fetch", "/socket", "/worker", "/worker-socket", "/redirected"}


def probing(site, target):
    """A page that tries each way of reaching `target`, and says when all have ended."""
    socket = """new Promise(end => {{
        const socket = new WebSocket('ws://{}{}'); socket.onclose = end }})""".format
    site.pages |= {
        "/probe": f"""<body><a href={target.url}/popup target=_blank>Popup</a>
            <a href={target.url}/link>Link</a><iframe src={target.url}/frame></iframe><script>
            const get = (url) => fetch(url, {{mode: 'no-cors'}});
            Promise.allSettled([
                get('{target.url}/fetch'), get('/bounce'), {socket(target.host, "/socket")},
                new Promise(end => Object.assign(new Image, {{onerror: end, src: '{target.url}/image'}})),
                new Promise(end => new Worker('/worker.js').onmessage = end),
            ]).then(() => document.body.append('Ended'))</script>""",
        "/worker.js": f"""Promise.allSettled([fetch('{target.url}/worker', {{mode: 'no-cors'}}),
            {socket(target.host, "/worker-socket")}]).then(() => postMessage(1))""",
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

    await grant(world, site)
    assert (await world.call("browser.status", bot_id="Ada"))["tabs"] == []
    assert (await ada.open(other.url))["code"] == "private-address"


async def test_the_gateway_is_closed_under_any_name_and_the_relay_serves_no_stranger(world, site):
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
    relay = int(re.search(r"http=socks5://127.0.0.1:(\d+)", command)[1])
    with serve() as unasked:
        async with await trio.open_tcp_stream("127.0.0.1", relay) as stream:
            await stream.send_all(b"\5\1\0\5\1\0\3\x09127.0.0.1" + unasked.server_port.to_bytes(2))
            assert b"".join([chunk async for chunk in stream])[:4] == b"\5\0\5\2"
