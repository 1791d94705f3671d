import json
import subprocess
from pathlib import Path

import pytest

from actors.host.root import open_host
from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import restoring, saving, transfer
from harness.portability.container.layout import zstd
from tests.backup import profiles
from tests.cli.conftest import Cli
from tests.kit.fake_model import call
from tests.kit.world import Puppet, eventually, open_world, reply, report, results
from tests.providers.conftest import make_fake
from tests.providers.fake import open_fake
from tests.providers.rig import Rig


def git(folder, *words):
    return subprocess.check_output(["git", "-C", folder, *words], text=True)


async def cli(home, *words):
    return json.loads((await Cli(home).ok(*words, "--json")).out)


async def test_a_running_profile_comes_back_cold_with_no_secret(tmp_path):
    file, new = tmp_path / "file", Home(tmp_path / "new")
    (tmp_path / "project").mkdir()
    async with open_world(tmp_path / "old", empty=True) as world:
        await world.add_model(api_key="sk-very-secret")
        bot_id = (await world.add_bot("Ada"))["bot_id"]
        await world.ask("before")
        await world.call("workspace.grant", bot_id="Ada", path=str(tmp_path / "project"))
        await world.call("memory.status", bot_id="Ada")
        memory = world.home.memory(bot_id)
        (memory / "draft.md").write_text("Not committed.")
        (memory / "link").symlink_to(world.home.keys)
        git(memory, "remote", "add", "origin", "https://git.example/notes.git")
        git(memory, "config", "http.extraHeader", "sk-very-secret")
        await cli(world.home, "backup", "export", file)
        unpacked = zstd.decompress(file.read_bytes())
        assert b"sk-very-secret" not in unpacked and world.endpoint.token.encode() not in unpacked
        with pytest.raises(Refusal, match="Another host"):
            restoring.restore(world.home, file, replace=True)
    (tmp_path / "project").rename(tmp_path / "moved")
    await cli(new, "backup", "import", file)
    for words in (["status", "--short"], ["log"], ["remote", "-v"], ["fsck", "--no-dangling"]):
        assert git(new.memory(bot_id), *words) == git(memory, *words)

    async with open_world(new.root, empty=True) as world:
        message_id = "later"
        await world.call("channel.send", channel_id="Ada", message_id=message_id, text="after")
        await world.call("bot.pause", bot_id="Ada")
        for method in ("bot.resume", "backup.activate"):
            assert (await world.refusal(method, bot_id="Ada")).code == "not-ready"
        checklist = await world.call("backup.checklist")
        missing = {d["kind"]: d for d in checklist["bots"][0]["dependencies"] if d["fix"]}
        assert checklist["warning"] and set(missing) == {"model", "workspace"}
        grant = {"grant_id": missing["workspace"]["detail"], "path": str(tmp_path / "moved")}
        await world.call("backup.map_workspace", **grant)
        await world.add_model(api_key="new")
        (cold,) = (await world.call("backup.checklist"))["bots"]
        assert not any(each["fix"] for each in cold["dependencies"])
        await world.settle()
        assert world.fake.requests == []
        await cli(new, "backup", "activate", "Ada", "--yes")
        await world.wait(message_id)
        assert [text.split()[-1] for text in await world.said()] == ["before", "after"]


async def test_without_sessions_the_messages_stay_and_the_bot_starts_afresh(tmp_path):
    file, new = str(tmp_path / "file"), Home(tmp_path / "new")
    async with open_world(tmp_path / "old") as world:
        await world.ask("before")
        await world.call("backup.export", path=file, sessions=False)
        assert not (await world.call("backup.inspect", path=file))["backup"]["sessions"]
        assert (await world.refusal("backup.export", path="file")).code == "invalid-params"
        await world.call("backup.restore", path=file, home=str(new.root))
        await world.crash()
        assert profiles.rows(new)["session_events"] == []
        world.home = new
        await world.start()
        await world.call("backup.activate", bot_id="Ada")
        await world.ask("after")
        assert await world.said() == ["re: before", "re: after"]


async def test_an_account_stays_suspended_and_a_send_in_flight_is_unknown(tmp_path):
    async with open_fake(make_fake("telegram")) as fake, open_world(tmp_path / "old") as world:
        rig = await Rig(world, fake).connect()
        fake.mishaps.append("hold-before")
        await fake.say(fake.dm, "hello")
        await rig.outcomes("sending")
        await world.crash()
        saving.save(world.home, tmp_path / "file")
        restoring.restore(world.home, tmp_path / "file", replace=True)
        await world.start()
        await rig.outcomes("unknown-outcome")
        await world.call("provider.pause", account_id=rig.account_id, paused=False)
        await world.settle()
        assert await rig.state() != "online"
        account = {"platform": fake.name, "credentials": fake.credentials}
        account["base_url"] = fake.base_url
        assert (await world.refusal("provider.add", **account)).code == "split-brain"
        assert await rig.state() != "online"
        added = await world.call("provider.add", original_stopped=True, **account)
        assert added["account_id"] == rig.account_id
        await rig.reach("online")
        await rig.outcomes("unknown-outcome")
        fake.release.set()


async def test_purged_text_does_not_come_back_with_an_older_backup(world, tmp_path_factory):
    file = tmp_path_factory.mktemp("backups") / "file"
    world.fake.script = lambda request: reply("Noted.")
    await world.wait(message_id := await world.send("The safe opens with zanzibarquokka."))
    await world.call("backup.export", path=str(file))
    assert b"zanzibarquokka" in zstd.decompress(file.read_bytes())
    selection = {"channel_id": "Ada", "message_ids": [message_id]}
    report = await world.call("purge.report", selection=selection)
    await world.call("purge.run", selection=selection, confirmation=report["confirmation"])
    await world.crash()
    restoring.restore(world.home, file, replace=True)
    for path in filter(Path.is_file, world.home.root.rglob("*")):
        assert b"zanzibarquokka" not in path.read_bytes(), path
    await world.start()
    assert await world.said() == ["[purged]"]


async def test_a_deleted_memory_does_not_come_back_with_an_older_backup(world, tmp_path_factory):
    older, newer = (str(tmp_path_factory.mktemp("backups") / "file") for _ in range(2))
    bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
    await world.call("memory.status", bot_id="Ada")
    (diary := world.home.memory(bot_id) / "diary.md").write_text("Old.")
    await world.call("backup.export", path=older)
    await world.call("bot.delete", bot_id="Ada", memory=True)

    async def restore(path):
        staged = await world.call("backup.stage", path=path)
        await world.call("backup.replace", stage_id=staged["stage_id"])

    await restore(older)
    assert not diary.exists()
    await world.call("backup.activate", bot_id="Ada")
    await world.call("memory.status", bot_id="Ada")
    diary.write_text("New.")
    await world.call("backup.export", path=newer)
    await restore(older)
    assert not diary.exists()
    await restore(newer)
    assert diary.read_text() == "New."


async def starts(home):
    try:
        async with open_host(home):
            return True
    except Refusal as refusal:
        return {"transferred-out": False}[refusal.code]


async def test_a_transfer_lets_one_side_run_and_can_be_cancelled_until_activation(tmp_path):
    old, new, file = profiles.make(tmp_path / "old"), Home(tmp_path / "new"), tmp_path / "file"
    with pytest.raises(Refusal):
        transfer.depart(old, tmp_path / "no" / "folder")
    assert await starts(old)
    await cli(old, "transfer", "out", file, "--yes")
    restoring.restore(new, file)
    assert (await starts(old), await starts(new)) == (False, True)
    code = transfer.release(new)
    for home, wrong in ((old, "0" * 12), (new, None)):
        with pytest.raises(Refusal):
            transfer.cancel(home, wrong)
    transfer.cancel(old, code)
    assert (await starts(old), await starts(new)) == (True, False)

    with pytest.raises(Refusal, match="would let both run"):
        restoring.restore(new, file, replace=True)
    with pytest.raises(Refusal, match="exists already"):
        transfer.depart(old, file)
    transfer.depart(old, file := tmp_path / "second")
    with pytest.raises(Refusal, match="would let both run"):
        restoring.restore(old, file, replace=True)
    restoring.restore(new, file, replace=True)
    async with open_world(new.root, empty=True) as world:
        assert (await world.call("backup.checklist"))["warning"] is None
        await world.call("backup.activate", bot_id="Ada")
    with pytest.raises(Refusal, match="in use here"):
        transfer.release(new)
    with pytest.raises(Refusal, match="not of this transfer"):
        transfer.cancel(old, code)


@pytest.mark.parametrize("archived_first", [True, False])
async def test_unarchiving_a_restored_bot_does_not_activate_it(tmp_path, archived_first):
    async with open_world(tmp_path / "home") as world:
        if archived_first:
            await world.call("bot.archive", bot_id="Ada")
        await world.crash()
        saving.save(world.home, tmp_path / "file")
        restoring.restore(world.home, tmp_path / "file", replace=True)
        await world.start()
        await world.call("bot.archive", bot_id="Ada")
        assert (await world.call("bot.unarchive", bot_id="Ada"))["paused"] == "restored"
        await world.call("backup.activate", bot_id="Ada")
        await world.call("bot.archive", bot_id="Ada")
        await world.call("bot.unarchive", bot_id="Ada")
        assert await world.ask("Awake?") == "done"


async def test_a_restored_grant_is_closed_until_confirmed_though_its_path_exists(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "note").write_text("Somebody else's.")
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:

        async def attempt(tool, **arguments):
            await world.send("Try it.")
            await puppet.step(call(tool, **arguments))
            (result,) = results(await puppet.step(reply("Done.")))
            await eventually(is_done, True)
            return result

        async def is_done():
            return set(await world.states()) == {"handled"}

        async def read():
            return json.dumps(await attempt("read_file", path=str(folder / "note")))

        grant_id = (await world.call("workspace.grant", bot_id="Ada", path=str(folder)))["grant_id"]
        await world.send("Begin.")
        await puppet.step(
            call("create_assignment", purpose="p", instructions="i", grant_id=grant_id)
        )
        (begun,) = results(await puppet.step(reply("Begun.")))
        (await puppet.next_assignment()).answer(report("completed", "Read."))
        await puppet.step(reply("It is done."))
        await eventually(is_done, True)
        await world.crash()
        saving.save(world.home, tmp_path / "file")
        restoring.restore(world.home, tmp_path / "file", replace=True)
        await world.start()
        await world.call("backup.activate", bot_id="Ada")
        assert "Somebody" not in await read()
        more = {"assignment_id": begun["assignment_id"], "text": "More."}
        assert (await attempt("send_assignment_request", **more))["code"] == "not-ready"
        (listed,) = (await world.call("backup.checklist"))["bots"]
        assert not listed["cold"]
        assert [each["detail"] for each in listed["dependencies"] if each["fix"]] == [grant_id]
        await world.call("backup.map_workspace", grant_id=grant_id, path=str(folder))
        assert "Somebody" in await read()
        assert (await world.call("backup.checklist"))["bots"] == []


async def test_a_host_whose_database_is_ruined_takes_a_backup_in_its_place(tmp_path):
    file = str(tmp_path / "file")
    async with open_world(tmp_path / "home") as world:
        await world.ask("before")
        await world.call("backup.export", path=file)
        await world.crash()
        world.home.database.write_bytes(b"This is not a database.\n" * 500)
        await world.start()
        staged = await world.call("backup.stage", path=file)
        await world.runtime.database.try_again()
        await world.call("backup.replace", stage_id=staged["stage_id"])
        assert not world.home.transit.exists()
        await world.call("backup.activate", bot_id="Ada")
        await world.ask("after")
        assert await world.said() == ["re: before", "re: after"]
