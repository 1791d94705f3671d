"""A host whose logs are compressed."""

import json
from math import inf

import pytest

from actors.host import upkeep
from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import restoring, saving
from harness.sessions import packing, stored
from harness.sessions.packs import Opened
from harness.store.reader import read_once
from tests.kit.fake_model import say
from tests.kit.waiting import pass_time
from tests.kit.world import open_world, reply

WORD = "zqxjvault"


def chats(request):
    return say("We chat.") if b"Write a summary" in request.raw[-900:] else reply("Noted.")


async def chat_past_a_compaction(world):
    await world.add_model(context_tokens=8000)
    for turn in range(8):
        await world.ask(f"Turn {turn}. " + "And so on, at some length. " * 150)


def packs_in(world):
    return world.runtime.database.peek(lambda db: db.value("SELECT count(*) FROM session_packs"))


def logs_of(home):
    return read_once(home.database, lambda db: b"".join(e.event for e in stored.everywhere(db)))


async def test_a_compaction_is_followed_by_compression_and_all_can_be_read(
    tmp_path, clock, monkeypatch
):
    monkeypatch.setattr(packing, "PACK_BYTES", 10_000)
    async with open_world(tmp_path, chats, strict=False) as world:
        await pass_time(clock, upkeep.SOON_SECONDS)
        await chat_past_a_compaction(world)
        events, why = await world.events(), await world.call("message.why", message_id="m1")
        assert packs_in(world) == 0
        await pass_time(clock, upkeep.SOON_SECONDS)
        assert packs_in(world) > 1
        assert await world.events() == events
        assert await world.call("message.why", message_id="m1") == why
        await world.restart()
        assert await world.ask("Still there?") == "done"


async def test_a_purge_removes_text_that_was_compressed(tmp_path):
    async with open_world(tmp_path, chats, strict=False) as world:
        await world.wait(secret := await world.send(f"The {WORD} key lies under the mat."))
        await chat_past_a_compaction(world)
        await upkeep.compress_logs(world.runtime, inf)
        in_rows = "SELECT count(*) FROM session_events WHERE instr(event, ?)"
        assert world.runtime.database.peek(lambda db: db.value(in_rows, WORD)) == 0
        assert WORD.encode() in logs_of(world.home)

        selection = {"channel_id": "Ada", "message_ids": [secret]}
        report = await world.call("purge.report", selection=selection)
        await world.call("purge.run", selection=selection, confirmation=report["confirmation"])
        assert WORD.encode() not in logs_of(world.home)
        assert WORD not in json.dumps(await world.events())
        assert await world.ask("Still there?") == "done"


async def test_a_backup_holds_compressed_logs_unless_it_leaves_sessions_out(tmp_path):
    async with open_world(tmp_path / "old", chats, strict=False) as world:
        await chat_past_a_compaction(world)
        logs = logs_of(world.home)
        await upkeep.compress_logs(world.runtime, inf)
    for sessions in (True, False):
        file, new = tmp_path / f"{sessions}.backup", Home(tmp_path / f"{sessions}")
        saving.save(world.home, file, sessions=sessions)
        restoring.restore(new, file)
        assert logs_of(new) == logs * sessions


def test_a_damaged_pack_names_its_session_only_for_a_terminal():
    with pytest.raises(Refusal, match="ses_1, from event 7") as refused:
        Opened("ses_1", 7, b"garbage")
    assert "ses_1" not in refused.value.message
