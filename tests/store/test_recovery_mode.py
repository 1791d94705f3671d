import resource
import sys
from contextlib import closing
from functools import partial

import apsw
import pytest

from tests.gateway.history import caught_up
from tests.gateway.wire import get
from tests.kit.fake_model import in_order, silence
from tests.kit.real_world import open_real_world
from tests.kit.rpc import RpcError
from tests.kit.waiting import pass_time
from tests.kit.world import echo, eventually, reply

# These need no database.
STILL_SERVED = {
    "activity.unsubscribe",
    "backup.discard",
    "backup.inspect",
    "backup.replace",
    "backup.restore",
    "backup.stage",
    "browser.extension",
    "browser.pair",
    "browser.stop",
    "browser.unwatch",
    "computer.unwatch",
    "folder.list",
    "export.inspect",
    "host.actors",
    "host.check",
    "host.status",
    "model.presets",
    "rpc.cancel",
    "rpc.discover",
    "sandbox.get",
    "session.unsubscribe",
    "storage.clear",
    "storage.get",
    "story.unsubscribe",
    "views.subscribe",
    "web.link",
    "markdown.render",
}


async def health(world):
    return (await get(world.endpoint, "/healthz")).status


async def recover(world, clock):
    while world.runtime.database.problem:
        await pass_time(clock, 60)
    assert await health(world) == 200


def write_garbage(path):
    path.write_bytes(b"This is not a database.\n" * 500)


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def write_foreign_database(path):
    path.unlink()
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize("spoil", [write_garbage, cut_in_half, write_foreign_database])
async def test_an_unusable_database_is_left_alone_until_it_is_restored(world, clock, spoil):
    path = world.home.database
    await world.ask("before")
    await world.crash()
    good = path.read_bytes()
    spoil(path)
    spoiled = path.read_bytes()
    await world.start()
    await pass_time(clock, 60)
    response = await get(world.endpoint, "/healthz")
    assert (response.status, response.json["code"]) == (503, "database-unavailable")
    assert (await world.call("host.status"))["problem"]
    usual = {"api": "openai", "base_url": world.fake.base_url, "action": "retry"}
    usual |= {
        "source_event_id": 1,
        "checkpoint_id": 1,
        "allowed": True,
        "allow": True,
        "enabled": False,
        "orchestrator_writes": False,
    }
    usual |= {"digests": {}, "files": {}, "place": {"memory_of": "Ada"}}
    usual["plan"] = {"orchestrator": {"model": "main"}}
    usual |= {"selection": {}, "how": "arrived", "intent_id": 1, "credentials": {}, "defaults": {}}
    usual |= {"bot_ids": [], "channel_ids": [], "message_ids": [], "texts": []}
    usual |= {"profile": {}, "changes": [], "audience_ids": [], "access": "guest", "port": 80}
    usual |= {"asset_id": "card_000000000000", "content": {"kind": "style", "name": "Plain"}}
    usual |= {"entry": {}, "entry_id": 1, "expected_revision": 1, "provider": "ddgs"}
    for method in (await world.call("rpc.discover"))["methods"]:
        params = {p["name"]: usual.get(p["name"], "Ada") for p in method["params"] if p["required"]}
        if method["name"] == "browser.set_member":
            params["profile"] = None
        if method["name"] in ("marketplace.search", "marketplace.show"):
            params["kind"] = "bot"
        if method["name"] not in STILL_SERVED:
            refusal = await world.refusal(method["name"], **params)
            assert refusal.code == "database-unavailable", method["name"]
    assert path.read_bytes() == spoiled

    path.with_name("backup").write_bytes(good)
    path.with_name("backup").replace(path)
    await recover(world, clock)
    await world.ask("after")
    assert await world.said() == ["re: before", "re: after"]


async def test_damage_that_a_read_finds_stops_the_writes_too(world, clock):
    await world.ask("hi")
    page, size = await world.runtime.database.query(
        lambda db: db.rows(
            "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?",
            "source_events",
        )[0]
    )
    await world.crash()
    with world.home.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    await world.start()
    refusal = await world.refusal("channel.timeline", channel_id="Ada")
    assert refusal.code == "database-unavailable"
    for _ in range(5):
        refusal = await world.refusal("bot.create", name="Bo", model="main")
        assert refusal.code == "database-unavailable"
        await pass_time(clock, 60)


async def test_a_full_disk_acknowledges_nothing_and_the_host_recovers_alone(world, disk, clock):
    world.fake.script = in_order(silence())
    await world.call("channel.subscribe", channel_id="Ada")
    waiting = await world.send("waiting")
    await world.fake.wait_for_requests(1)
    disk.full = True
    params = {"channel_id": "Ada", "text": "lost"}
    for sending in [await world.rpc.begin("channel.send", message_id=m, **params) for m in "abc"]:
        with pytest.raises(RpcError, match="database-unavailable"):
            await world.rpc.result(sending)
    for _ in range(5):
        await pass_time(clock, 60)
        assert await health(world) == 503

    world.fake.script, disk.full = echo, False
    await recover(world, clock)
    assert await world.wait(waiting) == "done"
    await caught_up(world)
    streamed = [params["message"] for params in world.rpc.notifications("channel.message")]
    assert streamed == await world.timeline()
    assert [message["text"] for message in streamed] == ["waiting", "re: waiting"]
    assert {actor["restarts"] for actor in (await world.call("host.actors"))["children"]} == {0}


async def test_a_reply_that_cannot_be_stored_is_not_shown_as_sent(world, model, disk, clock):
    rpc = world.rpc
    await world.call("channel.subscribe", channel_id="Ada")
    baseline = await world.call("activity.subscribe")
    message_id = await world.send("hi")
    request = await model.next()
    waiting = await rpc.begin("channel.wait", channel_id="Ada", message_id=message_id)
    disk.full = True
    request.answer(reply("lost"))
    with pytest.raises(RpcError, match="database-unavailable"):
        await rpc.result(waiting)
    await rpc.until(lambda: rpc.notifications("channel.draft_ended"))
    assert rpc.notifications("channel.draft_ended")[0]["message_id"] is None
    await rpc.until(lambda: rpc.notifications("activity.changed")[-1]["bot"]["phase"] == "idle")

    disk.full = False
    await recover(world, clock)
    assert (await model.step(reply("kept"))).raw == request.raw
    await world.wait(message_id)
    assert await world.said() == ["kept"]
    seen = [change["revision"] for change in rpc.notifications("activity.changed")]
    assert seen == [baseline["revision"] + 1 + step for step in range(len(seen))]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
async def test_a_real_host_outlives_a_limit_on_the_size_of_its_files(tmp_path):
    async with open_real_world(tmp_path, lambda _: silence()) as world:
        limit = partial(resource.prlimit, world.endpoint.pid, resource.RLIMIT_FSIZE)
        usual = limit()
        await world.send("waiting")
        await world.fake.wait_for_requests(1)
        limit((4096, usual[1]))
        refusal = await world.refusal("channel.send", channel_id="Ada", message_id="m", text="lost")
        assert (refusal.code, await health(world)) == ("database-unavailable", 503)

        world.fake.script = echo
        limit(usual)
        await eventually(partial(health, world), 200)
        await eventually(world.said, ["re: waiting"])
        assert len(await world.timeline()) == 2
