"""A browser's two halves, the cookie and the key, with no browser."""

import re
import sys
import webbrowser
from typing import NamedTuple

import httpx2
import pytest

from gateway import proofs
from gateway.cli.showing import handover
from gateway.server import open_gateway
from gateway.signin import COOKIE_SECONDS
from tests.gateway.wire import UPGRADE, get, open_wire, read_to_end
from tests.kit.waiting import pass_time


class Browser(NamedTuple):
    cookie: str
    key: str


async def sign_in(world, cookie=""):
    link = await world.call("web.link")
    page = await get(world.endpoint, link["path"], {"Cookie": cookie})
    key = re.search(r'data-key="(\w+)"', page.body.decode())[1]
    return Browser(page.headers["set-cookie"].partition(";")[0], key)


async def ticket(endpoint, browser, target, method="GET"):
    told = await get(endpoint, f"/challenge?nonce={'n' * 16}", {"Cookie": browser.cookie})
    return proofs.ticket(browser.key, told.json["challenge"], method, target)


async def status(world, browser, method="GET", path="/metrics", **headers):
    headers["Authorization"] = f"Ticket {await ticket(world.endpoint, browser, path, method)}"
    async with httpx2.AsyncClient(verify=False, trust_env=False) as http:
        url, headers = world.endpoint.origin + path, {"Cookie": browser.cookie, **headers}
        return (await http.request(method, url, headers=headers)).status_code


async def as_page(world, browser):
    offer = f"botharness, {await ticket(world.endpoint, browser, '/ws')}"
    origin = world.endpoint.origin
    return {"Cookie": browser.cookie, "Origin": origin, "Sec-WebSocket-Protocol": offer}


async def test_a_server_on_another_port_can_do_nothing_with_the_cookie_that_it_gets(world):
    browser, other = await sign_in(world), await sign_in(world)
    headers = {"Cookie": browser.cookie}

    assert await status(world, browser) == 200
    for guess in (Browser(browser.cookie, ""), Browser(browser.cookie, other.key)):
        for path in ("/memory/Ada", "/metrics", "/avatars/a/b", "/files/f", "/backups/b"):
            assert await status(world, guess, path=path) == 401
            assert (await get(world.endpoint, path, headers)).status == 401
        offer = UPGRADE | await as_page(world, guess)
        assert (await get(world.endpoint, "/ws", offer)).status == 401
    for path in ("/", "/signin", "/signin?code=used"):
        page = await get(world.endpoint, path, headers)
        assert page.status == 200 and browser.key.encode() not in page.body
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]


async def test_the_key_is_no_use_alone_or_to_another_site(world):
    browser = await sign_in(world)
    name, _, value = browser.cookie.partition("=")

    for altered in ("", f"9{value}", value.replace(".", ".9", 1), ".", "\\351.x"):
        assert await status(world, Browser(f"{name}={altered}", browser.key)) == 401
    put = "PUT", "/files?key=k&name=n"
    assert await status(world, browser, *put, Origin="http://127.0.0.1:1") == 403
    assert await status(world, browser, *put, Origin=world.endpoint.origin) == 200


async def test_a_sign_in_does_not_hold_for_the_same_host_on_another_port(world):
    browser = await sign_in(world)
    await world.runtime.supervisor.children["gateway"].stop()
    async with open_gateway(world.runtime) as moved:
        told = await get(moved, f"/challenge?nonce={'n' * 16}", {"Cookie": browser.cookie})
        challenge, address, proof = told.json.values()
        assert proof != proofs.host_proof(browser.key, "n" * 16, challenge, address)
        shown = f"Ticket {proofs.ticket(browser.key, challenge, 'GET', '/metrics')}"
        headers = {"Cookie": browser.cookie, "Authorization": shown}
        assert (await get(moved, "/metrics", headers)).status == 401


async def test_the_address_of_a_download_works_once_and_then_only_to_resume_it(world):
    browser = await sign_in(world)
    query = f"?ticket={await ticket(world.endpoint, browser, '/memory/Ada')}"

    async def answer(path, **headers):
        return (await get(world.endpoint, path + query, headers)).status

    rest = {"Cookie": browser.cookie, "Range": "bytes=1-"}
    assert await answer("/memory/Ada") == 401
    assert await answer("/memory/Ada", Cookie=browser.cookie) == 200
    assert await answer("/memory/Ada", Cookie=browser.cookie) == 401
    assert await answer("/memory/Ada", **rest) == 200
    assert await answer("/metrics", **rest) == 401


async def test_signing_out_closes_that_browsers_sockets_and_outlasts_a_restart(world):
    first = await sign_in(world)
    again, other = await sign_in(world, first.cookie), await sign_in(world)
    async with (
        open_wire(world.endpoint, "/ws", await as_page(world, first)) as old_tab,
        open_wire(world.endpoint, "/ws", await as_page(world, other)),
    ):
        assert await status(world, again, "POST", "/signout", Origin=world.endpoint.origin) == 204
        await read_to_end(old_tab.stream)
        assert (await world.call("host.status"))["clients"] == 2
    await world.restart()

    assert [await status(world, each) for each in (first, again, other)] == [401, 401, 200]


async def test_only_a_lasting_pass_gets_the_key_after_a_restart(world):
    browser = await sign_in(world)
    run = (await ticket(world.endpoint, browser, "/")).partition("-")[0]

    async def resumed(made_for, used_as):
        stored = Browser(browser.cookie, proofs.browser_pass(browser.key, made_for))
        return await status(world, stored, "POST", f"/resume?pass={used_as}")

    assert await resumed(run, "run") == 200
    await world.restart()
    assert [await resumed(run, each) for each in ("run", run, "lasting")] == [401] * 3
    assert await resumed("lasting", "lasting") == 200


@pytest.mark.skipif(sys.platform != "linux", reason="others' arguments are not read this way")
async def test_a_link_is_in_no_programs_arguments_and_goes_to_no_other_user(monkeypatch):
    link, given, strangers = "http://127.0.0.1:1/signin?code=secret", [], [False, True]

    def browse(address):
        with httpx2.Client(verify=False, trust_env=False) as http:
            with pytest.raises(httpx2.TransportError):
                http.get(address)
            given.extend([address, http.get(address).headers["location"]])
        return True

    monkeypatch.setattr(webbrowser, "open", browse)
    monkeypatch.setattr(handover, "is_another_users", lambda _: strangers.pop())
    await handover.open_in_browser(link)
    assert "secret" not in given[0] and given[1] == link


async def test_a_socket_closes_when_its_sign_in_expires(world, clock):
    browser = await sign_in(world)
    path, headers = "/ws", await as_page(world, browser)
    async with open_wire(world.endpoint, path, headers) as tab:
        await pass_time(clock, COOKIE_SECONDS + 1)
        await read_to_end(tab.stream)

    assert await status(world, browser) == 401
