"""A browser's two halves, the cookie and the proof, with no browser."""

import re
from typing import NamedTuple

import httpx2

from gateway.signin import COOKIE_SECONDS
from tests.gateway.wire import UPGRADE, get, open_wire, read_to_end
from tests.kit.waiting import pass_time


class Browser(NamedTuple):
    cookie: str
    proof: str


async def sign_in(world, cookie=""):
    link = await world.call("web.link")
    page = await get(world.endpoint, link["path"], {"Cookie": cookie})
    proof = re.search(r'data-proof="(\w+)"', page.body.decode())[1]
    return Browser(page.headers["set-cookie"].partition(";")[0], proof)


async def status(world, browser, method="GET", path="/signed-in", **headers):
    params = {"proof": browser.proof, "key": "k", "name": "n"}
    async with httpx2.AsyncClient(verify=False, trust_env=False) as http:
        url, headers = world.endpoint.origin + path, {"Cookie": browser.cookie, **headers}
        return (await http.request(method, url, params=params, headers=headers)).status_code


def as_page(world, browser):
    return {"Cookie": browser.cookie, "Origin": world.endpoint.origin}


async def test_a_server_on_another_port_can_do_nothing_with_the_cookie_that_it_gets(world):
    browser, other = await sign_in(world), await sign_in(world)
    headers = as_page(world, browser)

    assert await status(world, browser) == 204
    for proof in ("", other.proof, "%C3%A9"):
        for path in ("/memory/Ada", "/metrics", "/avatars/a/b", "/files/f", "/backups/b"):
            assert (await get(world.endpoint, f"{path}?proof={proof}", headers)).status == 401
        assert (await get(world.endpoint, f"/ws?proof={proof}", UPGRADE | headers)).status == 401
    for path in ("/", "/signin", "/signin?code=used"):
        page = await get(world.endpoint, path, headers)
        assert page.status == 200 and browser.proof.encode() not in page.body
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert "unsafe" not in page.headers["content-security-policy"]


async def test_the_proof_is_no_use_alone_or_to_another_site(world):
    browser = await sign_in(world)
    name, _, value = browser.cookie.partition("=")

    for altered in ("", f"9{value}", value.replace(".", ".9", 1), ".", "\\351.x"):
        assert await status(world, Browser(f"{name}={altered}", browser.proof)) == 401
    assert await status(world, browser, "PUT", "/files") == 401
    assert await status(world, browser, "PUT", "/files", Origin="http://127.0.0.1:1") == 403
    assert await status(world, browser, "PUT", "/files", Origin=world.endpoint.origin) == 200


async def test_signing_out_closes_that_browsers_sockets_and_outlasts_a_restart(world):
    first = await sign_in(world)
    again, other = await sign_in(world, first.cookie), await sign_in(world)
    async with (
        open_wire(world.endpoint, f"/ws?proof={first.proof}", as_page(world, first)) as old_tab,
        open_wire(world.endpoint, f"/ws?proof={other.proof}", as_page(world, other)),
    ):
        assert await status(world, again, "POST", "/signout", Origin=world.endpoint.origin) == 204
        await read_to_end(old_tab.stream)
        assert (await world.call("host.status"))["clients"] == 2
    await world.restart()

    assert [await status(world, each) for each in (first, again, other)] == [401, 401, 204]


async def test_a_socket_closes_when_its_sign_in_expires(world, clock):
    browser = await sign_in(world)
    path, headers = f"/ws?proof={browser.proof}", as_page(world, browser)
    async with open_wire(world.endpoint, path, headers) as tab:
        await pass_time(clock, COOKIE_SECONDS + 1)
        await read_to_end(tab.stream)

    assert await status(world, browser) == 401
