import shutil

from tests.kit.fake_model import call
from tests.kit.world import Puppet, open_world, reply, report
from tests.purge.test_purge import WORD, holders


async def test_archive_stops_everything_and_unarchive_resumes_nothing(tmp_path):
    async with open_world(tmp_path, puppet := Puppet()) as world:
        await world.call("group.create", name="Crew", bot_ids=["Ada"])
        await world.call("schedule.create", bot_id="Ada", text="Tick.", every_seconds=3600)
        await world.send("Work.")
        await puppet.step(call("create_assignment", purpose="Count", instructions="Go."))
        await puppet.next_assignment()
        await puppet.next()
        await world.send("Unread.")

        assert (await world.call("bot.archive", bot_id="Ada"))["paused"] == "archived"

        (assignment,) = (await world.call("assignment.list", bot_id="Ada"))["assignments"]
        assert assignment["activity"] == "stopped"
        before = await world.states()
        await world.send("Anyone?", to="Crew", mention_all_bots=True)
        assert await world.states() == before
        send = {"channel_id": "Ada", "message_id": "x", "text": "Hi."}
        assert (await world.refusal("channel.send", **send)).code == "read-only"
        for method in ("bot.pause", "bot.resume"):
            assert (await world.refusal(method, bot_id="Ada")).code == "bot-archived"

        await world.restart()
        await world.call("bot.unarchive", bot_id="Ada")
        assert set(await world.states()) == {"ignored"}
        (schedule,) = (await world.call("schedule.list", bot_id="Ada"))["schedules"]
        assert schedule["paused"]
        message_id = await world.send("Back?")
        assert "Back?" in (await puppet.step(reply("Yes."))).last.text
        assert await world.wait(message_id) == "done"


async def test_delete_keeps_memory_and_history_and_frees_the_name_and_model(tmp_path):
    async with open_world(tmp_path) as world:
        ada = await world.call("bot.update", bot_id="Ada", persona="Kind.")
        await world.call("group.create", name="Crew", bot_ids=["Ada"])
        await world.ask("Hello.")
        await world.call("memory.status", bot_id="Ada")
        deleted = await world.call("bot.delete", bot_id="Ada")
        memory = world.home.memory(ada["bot_id"])
        assert deleted["memory_kept_at"] == str(memory)
        assert (await world.call("bot.list"))["bots"] == []
        assert await world.said(ada["bot_id"]) == ["re: Hello."]
        assert (await world.refusal("bot.unarchive", bot_id=ada["bot_id"])).code == "conflict"
        await world.call("model.remove", name="main")
        await world.add_model("other")
        await world.add_bot("Ada", "other")
        await world.restart()
        assert await world.ask("Hello.") == "done"
        await world.call("bot.delete", bot_id=ada["bot_id"], memory=True)
        assert not memory.exists()


async def test_a_purged_bot_loses_its_sessions_and_usage_also_in_an_older_database(tmp_path):
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        await world.send("Work.")
        await puppet.step(call("create_assignment", purpose=WORD, instructions=WORD))
        (await puppet.next_assignment()).answer(report("blocked", WORD))
        await puppet.step(reply("On it."))
        await world.crash()
        shutil.copy(world.home.database, tmp_path / "older")
        assert holders(world.home)
        await world.start()
        await world.call("bot.delete", bot_id="Ada", purge=True)
        for _ in range(2):
            assert holders(world.home) == []
            assert (await world.call("bot.list"))["bots"] == []
            assert not world.runtime.database.peek(lambda db: db.rows("SELECT * FROM daily_usage"))
            await world.crash()
            shutil.copy(tmp_path / "older", world.home.database)
            await world.start()
