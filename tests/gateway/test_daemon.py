import json
import os
import stat
from urllib.parse import urlsplit

import pytest

import gateway.client
from actors.host.root import open_host
from gateway.server import open_gateway
from harness.errors import Refusal
from harness.home import Home
from tests.gateway.history import LONGEST
from tests.gateway.wire import connect, open_wire, request
from tests.kit.fake_model import http_error, silence
from tests.kit.real_world import open_real_world
from tests.kit.waiting import patiently

KEY = "sk-never-to-be-seen-0123456789"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.slow
async def test_sigterm_says_goodbye_and_waits_for_no_client_or_model(tmp_path):
    async with (
        open_real_world(tmp_path, lambda _: silence()) as world,
        open_wire(world.endpoint) as stalled,
        open_wire(world.endpoint) as polite,
        connect(world.endpoint) as mute,
    ):
        await mute.send_all(b"GET /ws HT")
        for _ in range(6):
            message_id = await world.send(LONGEST)
        await stalled.send(*[request("channel.timeline", channel_id="Ada")] * 100)
        await polite.send(request("channel.wait", channel_id="Ada", message_id=message_id))
        await world.fake.wait_for_requests(1)
        for _ in range(10):
            await world.call("bot.list")
        with patiently():
            assert await world.endpoint.terminate() == 0
        assert (await polite.receive(), polite.close_code) == (None, 1001)
        assert "Traceback" not in world.endpoint.output()
    assert not world.home.endpoint.exists()


@pytest.mark.slow
async def test_stopping_answers_every_command_that_it_commits(tmp_path):
    names = [f"Bot {number}" for number in range(2000)]
    async with open_real_world(tmp_path) as world, open_wire(world.endpoint) as wire:
        await wire.send(*(request("bot.create", name, name=name, model="main") for name in names))
        first = await wire.receive()
        assert await world.endpoint.terminate() == 0
        answered = [first, *await wire.receive_all()]
        assert wire.close_code == 1001
        await world.restart()
        async with gateway.client.connect(world.home) as client:
            assert len(await client.bots()) == 1 + len(answered)


@pytest.mark.slow
async def test_a_model_key_is_in_its_private_file_and_nowhere_else(tmp_path):
    async with open_real_world(tmp_path, key=KEY) as world:
        await world.call("channel.subscribe", channel_id="Ada")
        await world.add_model(api_key=f"{KEY}-replaced")
        await world.ask("the server repeats a wrong key in its error")
        await world.refusal("model.test", name="main")
        await world.add_model(api_key=KEY)
        await world.ask("hi")
        world.fake.script = lambda _: http_error(400, f"Bad request with the key {KEY}.")
        await world.ask("and the right one")
        usual = {"name": "main", "api": "openai", "base_url": world.fake.base_url, "model": "m"}
        for mistake in ({"api_key": f"{KEY} {KEY}"}, {"api_key": [KEY]}, {"key": KEY}):
            await world.refusal("model.add", **usual, **mistake)
        await world.call("model.list")
        await world.call("host.actors")
        await world.events()
        assert len(await world.notices()) == 2
        assert KEY not in json.dumps(world.rpc.frames) + world.endpoint.output()
        await world.crash()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.parent for path in files if KEY.encode() in path.read_bytes()] == [world.home.keys]
    assert {mode(path) for path in files} == {0o600}


async def test_gateway_json_replaces_a_stale_one_whole_and_is_private(tmp_path):
    home = Home(tmp_path)
    home.endpoint.write_text("stale")
    home.endpoint.chmod(0o644)
    with home.endpoint.open() as opened_earlier:
        async with open_host(home) as runtime, open_gateway(runtime) as endpoint:
            written = json.loads(home.endpoint.read_bytes())
            assert written == {"url": endpoint.url, "token": endpoint.token, "pid": os.getpid()}
            assert mode(home.endpoint) == mode(home.token) == 0o600
        assert opened_earlier.read() == "stale"
    assert [each.name for each in tmp_path.glob("*gateway.json*")] == [".gateway.json-spare"]


async def test_the_token_outlives_a_restart_until_its_file_is_deleted(world):
    first = world.endpoint.token
    await world.restart()
    assert world.endpoint.token == first
    world.home.token.unlink()
    await world.restart()
    assert world.endpoint.token != first


async def test_a_port_in_use_is_refused_in_words(world, tmp_path):
    with pytest.raises(Refusal) as refused:
        async with (
            open_host(Home(tmp_path / "other")) as runtime,
            open_gateway(runtime, port=urlsplit(world.endpoint.url).port),
        ):
            pass
    assert refused.value.code == "address-unavailable"
