import json
import shutil
import subprocess
import sys

import pytest
import trio

from actors import attachments
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import restoring, saving
from harness.purge import ledger
from harness.search import index
from harness.sessions import inputs, log, ownership
from harness.sessions.events import (
    Input,
    InputCause,
    Outcome,
    Reasoning,
    Replaced,
    Response,
    ToolCall,
    ToolResult,
    TurnEnded,
)
from tests.kit.fake_model import call
from tests.kit.world import Puppet, items, open_world, reply

WORD = "zqxjvault"
SECRET = f'The {WORD} code is "8 1 5",\nand the {WORD} key lies under the mat. 密码'


def holders(home, word=WORD):
    def read(path):
        """Closing one of the database's files here would drop the host's locks on it."""
        if path.name.startswith(home.database.name):
            return subprocess.check_output(["cat", path])
        return path.read_bytes()

    files = (path for path in home.root.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in read(path)]


def noted(request):
    return reply("Noted.")


async def told(world, text=SECRET, **more):
    message_id = await world.send(text, **more)
    await world.wait(message_id)
    while await world.runtime.database.write(index.catch_up):
        pass
    return {"channel_id": "Ada", "message_ids": [message_id]}


async def purge(world, selection, *, matches=False, **choices):
    report = await world.call("purge.report", selection=selection)
    also = [match["key"] for match in report["matches"] if matches]
    confirmation = report["confirmation"]
    await world.call(
        "purge.run", selection=selection, confirmation=confirmation, also=also, **choices
    )
    return report


async def texts(world):
    return [message["text"] for message in await world.timeline()]


async def upload(world, content):
    async def chunks():
        yield content

    return (await attachments.store(world.runtime, "local", "a.txt", chunks())).file_id


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_no_byte_is_left_and_the_bot_goes_on(tmp_path, api):
    def reads_back(request):
        if request.last.role == "tool":
            return reply("Noted.")
        return call("channel_read", channel_id="Ada")

    async with open_world(tmp_path, reads_back, api=api) as world:
        await told(world, "This one stays as it is.")
        own, shared = await upload(world, WORD.encode()), await upload(world, b"shared")
        await told(world, "A file.", file_ids=[shared])
        selection = await told(world, file_ids=[own, shared])
        await told(world, "About that.", reply_to=selection["message_ids"][0])
        (session,) = (await world.call("session.list", bot_id="Ada"))["sessions"]
        spilled = world.home.output(session["session_id"]) / "result.json"
        spilled.parent.mkdir(parents=True)
        spilled.write_text(json.dumps({"text": SECRET}))

        report = await purge(world, selection)

        assert holders(world.home) == []
        assert (report["attachments"], report["shared_attachments"]) == (1, 1)
        assert len(report["sessions"]) == 1
        assert report["records"]["spilled_output"] == 1
        assert [path.name for path in world.home.attachments.iterdir()] == [shared]
        assert (await texts(world))[::2] == [
            "This one stays as it is.",
            "A file.",
            "[purged]",
            "About that.",
        ]
        assert await world.ask("Still there?") == "done"
        events = await world.events()
        assert "This one stays as it is." in json.dumps(events)
        assert [e["reason"] for e in events if e["type"] == "replaced"] == ["purged"]


async def test_an_older_database_is_purged_again_but_a_new_event_with_the_same_id_is_not(tmp_path):
    async def snapshot(name):
        await world.crash()
        shutil.copy(world.home.database, tmp_path / name)
        await world.start()

    async def put_back(name):
        await world.crash()
        shutil.copy(tmp_path / name, world.home.database)
        await world.start()

    async with open_world(tmp_path / "home", noted) as world:
        await snapshot("before")
        selection = await told(world)
        await snapshot("after")
        await purge(world, selection)
        await put_back("after")
        assert holders(world.home) == []
        assert await texts(world) == ["[purged]"] * 2

        checkpoint = ledger.checkpoint(world.home)
        world.home.purge_ledger.unlink()
        await put_back("before")
        await told(world, "Innocent, with the same id.")
        ledger.merge(world.home, checkpoint)
        await world.restart()
        assert await texts(world) == ["Innocent, with the same id.", "Noted."]


async def test_an_older_backup_brings_no_purged_text_back(tmp_path):
    async with open_world(tmp_path / "home", noted) as world:
        selection = await told(world, file_ids=[await upload(world, WORD.encode())])
        await trio.to_thread.run_sync(saving.save, world.home, tmp_path / "backup")
        await purge(world, selection)
        await world.crash()
        restoring.restore(world.home, tmp_path / "backup", replace=True)
        assert holders(world.home) == []
        await world.start()
        assert await texts(world) == ["[purged]"] * 2


async def test_summaries_reasoning_queued_inputs_and_schedules_are_scrubbed(tmp_path):
    def compact(tx):
        session_id = ownership.orchestrator(tx, Audience(bot_id)).session_id
        summary = Input(f"[Host] So far.\n{json.dumps(SECRET)}", InputCause.SUMMARY)
        details = Reasoning("", "reasoning_details", WORD), ToolCall("a", "b", "{}", extra=WORD)
        thought = Response("main", (Reasoning(SECRET, "thinking", signature=WORD), *details))
        events = (
            Replaced("compacted", (summary, thought, ToolResult("a", "{}")), 2),
            TurnEnded(2, Outcome.COMPLETED),
        )
        log.append(tx, log.load(tx, session_id), *events)
        inputs.queue(tx, session_id, inputs.InputMode.INJECT, summary)

    async with open_world(tmp_path, noted) as world:
        selection = await told(world)
        bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
        await world.runtime.database.write(compact)
        await world.call("schedule.create", bot_id="Ada", text=SECRET, every_seconds=3600)
        report = await purge(world, selection, matches=True)
        assert report["records"] == {"session_inputs": 1}
        assert [match["place"] for match in report["matches"]] == ["schedules"]
        assert holders(world.home) == []


KILLED_AT = """
import importlib, os, pathlib, sys
from harness.home import Home
from harness.purge import purging
module, name = sys.argv[2].split(":")
setattr(importlib.import_module(module), name, lambda *_: os.kill(os.getpid(), 9))
purging.replay(Home(pathlib.Path(sys.argv[1])), 0)
"""


STAGES = [
    "harness.sessions.stored:unpack",
    "harness.search.index:remove",
    "harness.store.schema:discard_superseded",
    "harness.store.rewriting:empty_log",
]


@pytest.mark.parametrize("stage", STAGES)
async def test_a_purge_killed_at_any_stage_is_finished_before_anything_is_read(tmp_path, stage):
    async with open_world(tmp_path, noted) as world:
        await told(world)
        sql = "SELECT source_event_id, created_at FROM source_events LIMIT 1"
        stamps = world.runtime.database.peek(lambda db: db.rows(sql))
        await world.crash()
        ledger.add(world.home, [ledger.Entry("purge_1", 0, tuple(stamps), kept=())])
        command = [sys.executable, "-c", KILLED_AT, tmp_path, stage]
        assert (await trio.run_process(command, check=False)).returncode == -9
        await world.start()
        assert await texts(world) == ["[purged]"] * 2
        assert holders(world.home) == []


@pytest.mark.parametrize("stage", STAGES)
async def test_a_full_disk_leaves_the_old_state_or_finishes_later(tmp_path, monkeypatch, stage):
    monkeypatch.setattr("actors.store.database._REOPEN_SECONDS", 0.05)

    def full(*_):
        raise OSError(28, "No space left on device")

    async with open_world(tmp_path, noted) as world:
        selection = await told(world)
        report = await world.call("purge.report", selection=selection)
        params = {"selection": selection, "confirmation": report["confirmation"]}
        with monkeypatch.context() as patch:
            patch.setattr("harness.purge.ledger.write_private", full)
            assert (await world.refusal("purge.run", **params)).code == "home-unusable"
        assert SECRET in await texts(world)
        with monkeypatch.context() as patch:
            patch.setattr(stage.replace(":", "."), full)
            assert (await world.refusal("purge.run", **params)).code == "purge-unfinished"
            assert (await world.refusal("bot.list")).code == "database-unavailable"
        database = world.runtime.database
        await database.changed.until(lambda: database.problem is None)
        assert holders(world.home) == []


async def test_repeats_and_files_are_reported_and_go_only_when_chosen(tmp_path):
    async with open_world(tmp_path / "home", noted) as world:
        note, outside = tmp_path / "work" / "note.md", tmp_path / "outside.md"
        note.parent.mkdir()
        for path in (note, outside):
            path.write_text(f"Keep.\n{SECRET}\nKeep.")
        (note.parent / "link.md").symlink_to(outside)
        selection = await told(world)
        await told(world, f"As I said: {SECRET}")
        await world.call("workspace.grant", bot_id="Ada", path=str(note.parent))
        report = await world.call("purge.report", selection=selection)
        assert [file["path"] for file in report["files"]] == [str(note)]
        for path in (outside, note.parent / "link.md", note.parent / ".." / "outside.md"):
            refused = await world.refusal("purge.file", selection=selection, path=str(path))
            assert refused.code == "not-found"
        await world.call("purge.file", selection=selection, path=str(note))
        assert note.read_text() == "Keep.\n[purged]\nKeep."

        selection["source_event_ids"] = [each["source_event_id"] for each in report["repeats"]]
        stale = {"selection": selection, "confirmation": report["confirmation"]}
        assert (await world.refusal("purge.run", **stale)).code == "conflict"
        await purge(world, selection)
        assert holders(world.home) == []


async def test_a_copy_on_a_bots_desktop_is_reported_and_can_be_taken_out(tmp_path):
    async with open_world(tmp_path, noted) as world:
        desktop = world.home.desktop((await world.call("bot.get", bot_id="Ada"))["bot_id"])
        desktop.mkdir(parents=True)
        (note := desktop / "note.txt").write_text(f"Typed: {SECRET}")
        selection = await told(world)
        report = await world.call("purge.report", selection=selection)
        assert [file["path"] for file in report["files"]] == [str(note)]
        await world.call("purge.file", selection=selection, path=str(note))
        assert note.read_text() == "Typed: [purged]"


async def test_a_turn_that_has_read_the_text_goes_on_without_it(tmp_path):
    async with open_world(tmp_path, puppet := Puppet()) as world:
        message_id = await world.send(SECRET)
        await puppet.next()
        await purge(world, {"channel_id": "Ada", "whole_channel": True})
        request = await puppet.step(reply("Gone."))
        assert [item["text"] for item in items(request.last)] == ["[purged]"]
        assert await world.wait(message_id) == "done"


def test_the_ledger_only_grows_and_refuses_damage(tmp_path):
    home = Home(tmp_path)
    ledger.add(home, [ledger.Entry("a", 1)])
    older = ledger.checkpoint(home)
    ledger.add(home, [ledger.Entry("b", 2)])
    ledger.merge(home, older)
    with pytest.raises(Refusal, match="is damaged"):
        ledger.merge(home, older[:-3])
    assert [entry.purge_id for entry in ledger.entries(home)] == ["a", "b"]
    home.purge_ledger.write_bytes(older[:-3])
    with pytest.raises(Refusal) as refused:
        ledger.entries(home)
    assert str(tmp_path) in str(refused.value) and "/" not in refused.value.message


async def test_the_hosts_sentence_stays_when_a_message_repeats_it(tmp_path):
    async def sentences():
        events = await world.events()
        return [e["text"].split("\n")[0] for e in events if e["type"] == "input"]

    async with open_world(tmp_path, noted) as world:
        await told(world, "A message with [Host] in it is quoted, after a sentence of the Host's.")
        selection = await told(world, f"What does this mean? {(await sentences())[0]}")
        before = await sentences()
        await purge(world, selection)
        assert await sentences() == before
