"""Writes wait only for the end of a purge, and the search before it misses nothing."""

import threading

import pytest

from actors.admin import purges
from harness.purge import logs, targets
from harness.purge.purging import prepare
from harness.purge.records import Selection
from harness.store import rewriting
from tests.kit.world import open_world, reply
from tests.purge.test_purge import SECRET, holders, noted, texts, told


@pytest.mark.parametrize("overtaken", [False, True])
async def test_what_is_written_after_the_search_is_purged_too(tmp_path, monkeypatch, overtaken):
    async with open_world(tmp_path, noted) as world:
        runtime, other = world.runtime, await world.add_bot("Bo")
        await world.ask("Unrelated, and in a log that will go.", "Bo")
        await world.ask("Unrelated too.")
        selection = Selection(**await told(world))
        target = await runtime.database.query(lambda db: targets.selected(db, selection))
        prepared = await purges.search(runtime, prepare, target.stamps, ())
        world.fake.script = lambda request: reply(f"You said: {SECRET}")
        await world.ask("What did I say?")
        if overtaken:
            await world.call("bot.delete", bot_id=other["bot_id"], purge=True)
        read, decode = [], logs._decode
        monkeypatch.setattr(logs, "_decode", lambda stored: read.append(stored) or decode(stored))

        await purges.purge(runtime, target.stamps, found_rows=prepared.found_rows)

        assert holders(world.home) == []
        assert (await texts(world))[-1] == "You said: [purged]"
        assert any("Unrelated too." in each for each in read) == overtaken


async def test_a_send_during_the_rebuild_waits_and_the_client_is_told(tmp_path, monkeypatch):
    going_on, rebuild = threading.Event(), rewriting.rebuild
    monkeypatch.setattr(rewriting, "rebuild", lambda path: going_on.wait(30) and rebuild(path))
    async with open_world(tmp_path, noted) as world:
        rpc, selection = world.rpc, await told(world)
        await world.call("views.subscribe")
        confirmation = (await world.call("purge.report", selection=selection))["confirmation"]
        running = await rpc.begin("purge.run", selection=selection, confirmation=confirmation)
        await rpc.until(lambda: rpc.notifications("writes.paused"))
        assert (await world.call("host.status"))["problem"] is None
        sending = await rpc.begin("channel.send", channel_id="Ada", message_id="m", text="Later.")
        going_on.set()
        await rpc.result(running)
        await rpc.result(sending)
        assert await world.wait("m") == "done"
        assert rpc.notifications("writes.paused")[-1] == {"paused": False}
