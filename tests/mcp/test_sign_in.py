"""OAuth, against the SDK's own authorization server."""

import logging
import re

import httpx2
import pytest

from tests.cli.conftest import Cli
from tests.kit.fake_model import call, calls
from tests.mcp.remote import serving

NOTES = {"bot_id": "Ada", "name": "My Notes"}
WHOAMI = call("mcp_my-notes_whoami")
KNOWN = {"result": "[secret] with notes:read by refresh_token"}


@pytest.fixture(scope="module")
def origin():
    with serving("oauth_server.py") as origin:
        yield origin


async def request(method, url, **more):
    async with httpx2.AsyncClient(trust_env=False, timeout=None) as client:
        return await client.request(method, url, **more)


@pytest.fixture
async def operate(origin):
    async def operate(what, **body):
        return (await request("POST", f"{origin}/test/{what}", json=body)).json()

    await operate("reset")
    return operate


async def consent(link):
    """The address to which the browser is sent back."""
    return (await request("GET", link)).headers["location"]


async def needs(world):
    return (await world.call("human_inbox.list"))["items"]


async def sign_in(world, **app):
    link = await world.call("mcp.sign_in", **NOTES, **app)
    return await world.call("mcp.finish_sign_in", **NOTES, address=await consent(link["url"]))


async def test_a_sign_in_is_refreshed_lapses_is_renewed_and_leaves_no_token_behind(
    world, ada, origin, operate, caplog, tmp_path_factory
):
    caplog.set_level(logging.DEBUG)
    added = await world.call("mcp.add", **NOTES, url=f"{origin}/mcp")
    assert (added["sign_in"], added["offer"]["tools"]) == ("needed", [])
    assert [item["kind"] for item in await needs(world)] == ["mcp-sign-in"]

    here = world.endpoint.origin
    back = await consent((await world.call("mcp.sign_in", **NOTES, origin=here))["url"])
    assert (await request("GET", back.replace("state=", "state=x"))).status_code == 400
    for _ in ("the page loads", "and is reloaded"):
        assert "You are signed in" in (await request("GET", back)).text
    assert (await world.call("mcp.finish_sign_in", **NOTES))["sign_in"] == "done"
    assert (await ada(WHOAMI), await needs(world)) == (KNOWN, [])

    await operate("expire")
    assert await ada(calls(WHOAMI, WHOAMI, WHOAMI)) == KNOWN
    assert len((await operate("expire"))["issued"]) == 4, "three calls share one refresh"
    await world.restart()
    assert await ada(WHOAMI) == KNOWN

    await operate("revoke")
    for _ in ("while it is connected", "and when it has to connect"):
        assert (await ada(WHOAMI))["code"] == "mcp-sign-in"
        (item,) = await needs(world)
        assert item["title"] == "Ada cannot use the MCP server My Notes until you sign in again."
        await world.call("human_inbox.act", item_id=item["item_id"], action="dismiss")
        assert await needs(world) == []
        await world.restart()
    await ada(WHOAMI)
    await sign_in(world)
    assert (await ada(WHOAMI), await needs(world)) == (KNOWN, [])

    await operate("expire"), await operate("down")
    assert (await ada(WHOAMI))["code"] == "mcp-failed"
    assert await needs(world) == [], "an outage is no lapse"

    files = (each for each in world.home.root.rglob("*") if each.is_file())
    seen = [each.read_bytes() for each in files if each.parent != world.home.keys]
    seen += [each.raw for each in world.fake.requests]
    seen += [caplog.text.encode(), str(await world.call("mcp.list", bot_id="Ada")).encode()]
    tokens = (await operate("look"))["issued"]
    assert not [token for token in tokens if token.encode() in b"".join(seen)]
    blanked = world.runtime.secrets.redactor("any").whole(f"{tokens[-1]} {origin} notes:read")
    assert blanked == f"[secret] {origin} notes:read"

    await world.call("mcp.remove", **NOTES)
    assert (await operate("look"))["refreshable"] == 0
    assert list(world.home.keys.iterdir()) == []


async def test_a_host_with_no_screen_takes_the_pasted_address(world, ada, origin, operate):
    cli = Cli(world.home)
    added = await cli.ok("mcp", "add", "Ada", "My Notes", f"{origin}/mcp")
    assert "mcp sign-in Ada 'My Notes'" in added.out
    assert "mcp sign-in Ada 'My Notes'" in (await cli.ok("inbox")).out
    mistyped = await world.refusal("mcp.sign_in", bot_id="Ada", name="my-notes")
    assert "It has: My Notes." in mistyped.message
    async with cli.terminal("mcp", "sign-in", "Ada", "My Notes") as terminal:
        await terminal.expect("press Enter.")
        link = re.search(r"http\S+/authorize\S+", terminal.raw)[0]
        await terminal.type("no address\n")
        await terminal.expect("That is not the address")
        await terminal.type(await consent(link) + "\n")
        await terminal.expect("Signed in to My Notes.", "whoami")
        assert await terminal.exit_status() == 0
    assert await ada(WHOAMI) == KNOWN


async def test_a_sign_in_stays_with_its_url_and_ends_with_its_bot(world, ada, origin, operate):
    await world.call("mcp.add", **NOTES, url=f"{origin}/mcp")
    await sign_in(world)
    await operate("expire")
    same = await world.call("mcp.add", **NOTES, url=f"{origin}/mcp", replace=True)
    assert (same["sign_in"], await ada(WHOAMI), await needs(world)) == ("done", KNOWN, [])

    other = await world.call("mcp.add", **NOTES, url=f"{origin}/mcp?team=2", replace=True)
    assert (other["sign_in"], (await operate("look"))["refreshable"]) == ("needed", 0)

    await sign_in(world)
    await world.call("bot.delete", bot_id="Ada")
    assert (await operate("look"))["refreshable"] == 0
    assert list(world.home.keys.iterdir()) == []


async def test_a_refusal_says_why_and_an_app_registered_by_hand_works(world, ada, origin, operate):
    await world.call("mcp.add", **NOTES, url=f"{origin}/mcp")
    await operate("closed")
    refusal = await world.refusal("mcp.sign_in", **NOTES, origin="http://192.0.2.1:7")
    back = re.search(r"http://127\.0\.0\.1:7/mcp/\w+/callback", refusal.message)
    assert refusal.code == "mcp-client-needed" and back

    app = {"client_id": "by-hand", "client_secret": "the-apps-own-secret"}
    how = {"token_endpoint_auth_method": "client_secret_post", "scope": "notes:read"}
    await operate("register", redirect_uris=[back[0]], **app, **how)
    await operate("declining")
    link = await world.call("mcp.sign_in", **NOTES, origin="http://127.0.0.1:7", **app)
    for given in ({"address": await consent(link["url"])}, {}):
        assert "declined" in (await world.refusal("mcp.finish_sign_in", **NOTES, **given)).message
    await operate("declining")
    await sign_in(world, origin="http://127.0.0.1:7")
    await operate("expire")
    assert await ada(WHOAMI) == KNOWN

    await operate("narrow")  # It wants a scope that the token lacks.
    assert (await ada(WHOAMI))["code"] == "mcp-sign-in" and await needs(world)
    await sign_in(world, origin="http://127.0.0.1:7")
    assert await ada(WHOAMI) == KNOWN


async def test_the_older_transport_is_known_by_its_address(world, ada, origin):
    await world.call("mcp.add", bot_id="Ada", name="old", url=f"{origin}/sse")
    assert await ada(call("mcp_old_ping")) == {"result": "still here"}
