import ssl
from contextlib import suppress
from functools import partial

import pytest
import trio
import trustme

from actors.net import http
from actors.net.addresses import Rules
from actors.net.fetch import fetch
from harness.errors import Refusal
from harness.settings import hosts

CLOSED = Rules(frozenset(), None)


async def refusal(url, rules=CLOSED):
    with pytest.raises(Refusal) as caught:
        await fetch(url, rules)
    return caught.value.code


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.0.7",
        "100.64.0.1",
        "192.0.0.9",
        "198.18.0.1",
        "224.0.0.1",
        "240.0.0.1",
        "255.255.255.255",
        "2130706433",
        "0x7f000001",
        "127.1",
        "0x7f.0.0.1",
        "017700000001",
        "0",
        "[::1]",
        "[::]",
        "[fe80::1]",
        "[fd00::1]",
        "[fec0::1]",
        "[ff0e::1]",
        "[2001:db8::1]",
        "[::ffff:127.0.0.1]",
        "[::ffff:a00:1]",
        "[::10.0.0.1]",
        "[::ffff:0:10.0.0.1]",
        "[64:ff9b::10.0.0.1]",
        "[64:ff9b:1::1]",
        "[2002:a00:1::]",
        "[2001::1]",
    ],
)
async def test_no_private_address_is_dialled(internet, host):
    assert await refusal(f"http://{host}/") == "private-address"
    assert internet.dialled == []


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"])
async def test_a_public_address_is_dialled_under_its_name(internet, address):
    internet.names["xn--bcher-kva.example"] = [[address]]
    assert (await fetch("https://Bücher.example:8443/?q=1#top", CLOSED)).body == b"hello"
    (request,) = internet.dialled
    assert (request.url.host, request.url.port, request.url.raw_path) == (address, 8443, b"/?q=1")
    assert request.headers["Host"] == "xn--bcher-kva.example:8443"
    assert request.extensions["sni_hostname"] == "xn--bcher-kva.example"


async def test_a_name_that_turns_private_is_not_followed_there(internet):
    internet.names["site.example"].append(["10.0.0.1"])
    internet.redirect("/again", "/")
    assert await refusal("http://site.example/again") == "private-address"
    assert [request.url.host for request in internet.dialled] == ["93.184.216.34"]


async def test_one_private_answer_refuses_the_name(internet):
    internet.names["site.example"] = [["93.184.216.34", "::ffff:10.0.0.1"]]
    assert (await refusal("http://site.example/"), internet.dialled) == ("private-address", [])


@pytest.mark.parametrize(
    ("to", "code"),
    [
        ("http://10.0.0.1/", "private-address"),
        ("//[::ffff:127.0.0.1]/", "private-address"),
        ("ftp://site.example/", "invalid-url"),
        ("http://me:secret@site.example/", "invalid-url"),
    ],
)
async def test_each_redirect_is_vetted(internet, to, code):
    internet.redirect("/", to)
    assert (await refusal("http://site.example/"), len(internet.dialled)) == (code, 1)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "site.example",
        "file:///decoy",
        "http://",
        "http://a:99999",
        "http://[x]",
        "http://a/\r\nb",
    ],
)
async def test_what_is_no_web_address_is_refused(internet, url):
    assert (await refusal(url), internet.dialled) == ("invalid-url", [])


async def test_the_next_address_is_tried_when_one_is_down(internet):
    internet.names["site.example"] = [["2606:2800::1", "93.184.216.34"]]
    internet.down = {"2606:2800::1"}
    assert (await fetch("http://site.example", CLOSED)).body == b"hello"
    internet.down.add("93.184.216.34")
    assert await refusal("http://site.example") == "fetch-failed"
    assert await refusal("http://unknown.example") == "fetch-failed"


async def test_the_human_opens_one_host_and_port_but_never_the_gateway(world, ada, internet):
    world.allow_hosts()
    internet.names["wiki.example"] = [["10.0.0.1"]]
    gateway = world.endpoint.url.split("/")[2]
    assert await ada.refusal("web_fetch", url="http://wiki.example/") == "private-address"
    await world.call("settings.set", fetch_private_hosts=f"Wiki.example:80, {gateway}")
    assert (await ada("web_fetch", url="http://wiki.example/"))["text"] == "hello"
    for url in ("http://wiki.example:81/", "http://10.0.0.1/", f"http://{gateway}/"):
        assert await ada.refusal("web_fetch", url=url) == "private-address"
    assert len(internet.dialled) == 1


async def test_a_badly_written_host_is_not_saved(world):
    for text in ("wiki", "http://wiki:80", "*:80", "wiki:x", "wiki:80/a", "::1:80"):
        assert (await world.refusal("settings.set", fetch_private_hosts=text)).code == (
            "invalid-params"
        )
    assert (await world.call("settings.get"))["fetch_private_hosts"] == ""


async def test_a_proxy_serves_only_public_addresses(internet, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.example:3128")
    await fetch("http://site.example/", CLOSED)
    await fetch("http://10.0.0.1/", Rules(hosts.parse("10.0.0.1:80"), None))
    assert await refusal("http://10.0.0.2/") == "private-address"
    assert internet.proxies == ["http://proxy.example:3128", None]


@pytest.mark.parametrize("proxied", [False, True])
async def test_a_real_certificate_is_checked_against_the_name(
    internet, nursery, monkeypatch, proxied
):
    """The server also plays the proxy, and answers for the far end itself."""
    authority, heard = trustme.CA(), []
    theirs, ours = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("site.example").configure_cert(theirs)
    authority.configure_trust(ours)
    monkeypatch.setattr(http, "tls_context", lambda trusting: ours)

    async def serve(stream):
        if proxied:
            heard.append(await stream.receive_some())
            await stream.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
        secure = trio.SSLStream(stream, theirs, server_side=True)
        with suppress(trio.BrokenResourceError):
            heard.append(await secure.receive_some())
            await secure.send_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")

    (listener,) = await nursery.start(partial(trio.serve_tcp, serve, 0, host="127.0.0.1"))
    internet.own_ports.add(port := listener.socket.getsockname()[1])
    if proxied:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
    address = "93.184.216.34" if proxied else "127.0.0.1"
    internet.names = {"site.example": [[address]], "other.example": [[address]]}
    rules = Rules(hosts.parse(f"site.example:{port} other.example:{port}"), None)
    assert (await fetch(f"https://site.example:{port}/", rules)).body == b"hi"
    assert heard[0].startswith(f"CONNECT {address}:{port} ".encode() if proxied else b"GET / ")
    assert f"Host: site.example:{port}".encode() in heard[-1]
    with pytest.raises(Refusal, match="certificate"):
        await fetch(f"https://other.example:{port}/", rules)
