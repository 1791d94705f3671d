from tests.kit.fake_model import call
from tests.kit.world import Puppet, open_world, reply, results
from tests.purge.test_purge import holders, purge, texts


async def test_messages_come_back_as_history_that_can_be_searched_and_wakes_nobody(tmp_path, desk):
    async with open_world(tmp_path, puppet := Puppet()) as world:
        await world.call("group.create", name="team", bot_ids=["Ada"])
        await world.call("bot.pause", bot_id="Ada")
        first = await world.send("The heirloom is blue.")
        await world.send("Is it?", reply_to=first)
        await world.send("In the group.", "team")
        secret = await world.send("Held back.")
        await desk.export(world, channel_ids=["Ada", "team"], redact_message_ids=[secret])

        receipt = await desk.adopt(world)

        history = await world.timeline("Copy")
        assert [each["text"] for each in history] == [
            *("In the group.", "The heirloom is blue.", "Is it?", "[redacted]")
        ]
        assert {each["author"]["kind"] for each in history} == {"bridged"}
        assert history[0]["external"]["conversation"] == "team"
        assert history[2]["quote"]["excerpt"] == "The heirloom is blue."
        assert history[1]["sent_at"] == int((await world.timeline())[0]["sent_at"])
        assert (receipt["archive"], await world.inbox("Copy"), world.fake.requests) == (
            None,
            [],
            [],
        )
        found = await world.call("channel.search", channel_id="Copy", text="heirloom")
        assert len(found["hits"]) == 1

        await world.call("message.why", channel_id="Copy", message_id=history[1]["message_id"])
        asked = await world.send("What colour?", "Copy", reply_to=history[1]["message_id"])
        await puppet.step(call("channel_read", text="heirloom"))
        (read,) = results(await puppet.step(reply("Blue.")))
        assert [(m["from"], m["text"]) for m in read["messages"]] == [
            ("imported", "The heirloom is blue.")
        ]
        await world.wait(asked, "Copy")

        await desk.export(world, "Copy", channel_ids=["Copy"], redact=["human"])
        assert [each["text"] for each in desk.lines("channels") if "text" in each] == ["Blue."]
        report = await purge(world, {"channel_id": "Ada", "message_ids": [first]})
        assert report["messages"] == 2
        assert holders(world.home, "heirloom is") == []


async def test_importing_again_does_not_undo_the_purge_of_an_imported_message(world, desk):
    await world.ask("Once only.")
    await desk.export(world, channel_ids=["Ada"])
    await desk.adopt(world)
    await purge(world, {"channel_id": "Copy", "whole_channel": True})
    await desk.adopt(world, "Other", another=True)
    assert [each["text"] for each in await world.timeline("Other")] == ["[purged]"] * 2
    assert await texts(world) == ["Once only.", "re: Once only."]
