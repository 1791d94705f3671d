"""The host's side of the link to a daily browser. `tests/web` has the real extension."""

import json
from contextlib import asynccontextmanager
from functools import partial

import pytest
from trio_websocket import ConnectionClosed, open_websocket_url

from gateway import extension, proofs
from gateway.signin import LINK_SECONDS
from harness.bots import registry as bots
from harness.browser import extensions
from harness.browser.records import BrowserShare
from harness.errors import Refusal
from harness.portability.backup import saving
from tests.backup.test_running_host import replace
from tests.gateway.wire import UPGRADE, get
from tests.kit.world import eventually

ORIGIN = "chrome-extension://" + "a" * 32
NONCE = "n" * 16


@asynccontextmanager
async def greeted(world, extension_id, key):
    """Gives the socket and the greeting, which is None if the host has refused."""
    target = f"/extension?id={extension_id}&nonce={NONCE}&name=Test"
    url = world.endpoint.url.removesuffix("/ws") + target
    async with open_websocket_url(url, extra_headers=[(b"origin", ORIGIN.encode())]) as socket:
        told = json.loads(await socket.get_message())
        proved = told["proof"] == proofs.host_proof(key, NONCE, told["challenge"], told["address"])
        await socket.send_message(proofs.ticket(key, told["challenge"], "GET", target))
        try:
            greeting = json.loads(await socket.get_message())
        except ConnectionClosed:
            greeting = None
        assert proved == bool(greeting)
        yield socket, greeting


async def greeting_for(world, extension_id, key):
    async with greeted(world, extension_id, key) as (_, greeting):
        return greeting


async def new_code(world):
    return (await world.call("browser.pair"))["code"].split(".")


async def test_a_code_pairs_once_and_its_key_opens_only_the_relay(world):
    extension_id, secret = await new_code(world)
    assert await greeting_for(world, extension_id, "wrong") is None
    assert await greeting_for(world, extension_id, world.endpoint.token) is None
    key = (await greeting_for(world, extension_id, secret))["key"]
    assert await greeting_for(world, extension_id, secret) is None
    assert list(await greeting_for(world, extension_id, key)) == ["greeting"]

    told = (await get(world.endpoint, f"/challenge?nonce={NONCE}")).json
    for path, more in (("/ws", UPGRADE), ("/metrics", {})):
        ticket = proofs.ticket(key, told["challenge"], "GET", path)
        for shown in (f"Bearer {key}", f"Ticket {ticket}"):
            assert (await get(world.endpoint, path, more | {"Authorization": shown})).status == 401
    assert (await get(world.endpoint, f"/signin?code={extension_id}")).status == 401
    assert (await get(world.endpoint, "/ws", UPGRADE | {"Origin": ORIGIN})).status == 403
    for foreign in ({"Origin": world.endpoint.origin}, {"Origin": ORIGIN, "Host": "a.example"}):
        assert (await get(world.endpoint, "/extension", UPGRADE | foreign)).status == 403

    await world.call("browser.unpair", extension_id=extension_id)
    assert await greeting_for(world, extension_id, key) is None
    assert await greeting_for(world, extension_id, secret) is None
    late = await new_code(world)
    world.set_clock(LINK_SECONDS + 1)
    assert await greeting_for(world, *late) is None


async def test_an_extension_of_another_version_or_one_that_talks_nonsense_shares_nothing(world):
    status = await world.call("browser.set_access", bot_id="Ada", enabled=True)
    offer = {
        "sessionId": "s",
        "botId": status["access"]["bot_id"],
        "mode": "read",
        "resumed": False,
    }

    async def connected():
        return [each["connected"] for each in (await world.call("browser.paired"))["extensions"]]

    async with greeted(world, *await new_code(world)) as (socket, _):
        for method, params in (("Link.hello", {"version": "0"}), ("Share.offered", offer)):
            await socket.send_message(json.dumps({"method": method, "params": params}) + "\0")
        assert "Link.outdated" in await socket.get_message()
        assert await connected() == [True]
        await socket.send_message("{\0")
        await eventually(connected, [False])
    assert (await world.call("browser.status", bot_id="Ada"))["access"]["shared"] is None


def test_the_extension_is_saved_over_itself_and_over_nothing_else(tmp_path):
    for _ in range(2):
        extension.save(tmp_path / "new")
    assert json.loads((tmp_path / "new/manifest.json").read_text())["manifest_version"] == 3
    with pytest.raises(Refusal, match="holds other files"):
        extension.save(tmp_path)


async def test_a_share_ends_with_the_archive_and_a_tabs_also_with_a_crash(world):
    await world.call("browser.set_access", bot_id="Ada", enabled=True)

    def share(mode, tx):
        extensions.pair(tx, mode, "A browser that is not connected")
        extensions.share(tx, bots.get(tx, "Ada").bot_id, BrowserShare(mode, mode))

    async def is_shared():
        return bool((await world.call("browser.status", bot_id="Ada"))["access"]["shared"])

    for mode, lasts in (("control", False), ("profile", True)):
        await world.runtime.database.write(partial(share, mode))
        await world.restart()
        await world.settle()
        assert await is_shared() == lasts
    await world.call("bot.archive", bot_id="Ada")
    assert not await is_shared()


async def test_a_backup_does_not_bring_a_revoked_key_back(world, tmp_path_factory):
    extension_id, secret = await new_code(world)
    key = (await greeting_for(world, extension_id, secret))["key"]
    saving.save(world.home, file := tmp_path_factory.mktemp("saved") / "backup")
    await world.call("browser.unpair", extension_id=extension_id)
    await replace(world, file)
    assert await greeting_for(world, extension_id, key) is None
