"""What a model is told, and when."""

import re
from unittest.mock import Mock

from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.sessions import ownership
from tests.kit.fake_model import call, in_order, say
from tests.kit.world import headings, results

EVERYDAY = {
    "read_file", "grep", "write_file", "edit_file", "move_file", "shell", "remember",
    "schedule_create", "create_assignment", "load_toolset",
}  # fmt: skip


def declared(request, name):
    return next(t["function"] for t in request.body["tools"] if t["function"]["name"] == name)


def offered(request):
    return re.findall(r"(\w+) \(", declared(request, "load_toolset")["description"])


async def first_request(world, to="Ada", **more):
    world.fake.script, before = lambda _: say("ok"), len(world.fake.requests)
    await world.wait(await world.send("hi", to, **more), to)
    name = '"Bo"' if to == "Bo" else '"Ada"'
    return next(each for each in world.fake.requests[before:] if f"name is {name}" in each.system)


async def test_a_new_bot_has_the_everyday_tools_and_shares_its_prefix_with_others(world):
    await world.add_bot("Bo", persona="You love limericks.")
    ada, bo = await first_request(world), await first_request(world, "Bo")
    assert set(ada.tool_names) == EVERYDAY and ada.body["tools"] == bo.body["tools"]
    (timer,) = (t["function"] for t in ada.body["tools"] if "schedule" in t["function"]["name"])
    assert list(timer["parameters"]["properties"]) == timer["parameters"]["required"]
    (shared, own), (also_shared, _) = (each.system.split("Your name is") for each in (ada, bo))
    assert shared == also_shared and len(own) < len(shared) / 5 and "limericks" in bo.system


async def test_a_message_is_followed_by_its_language_and_folders(world, tmp_path_factory):
    async def after(text):
        await world.ask(text)
        asked = next(r for r in reversed(world.fake.requests) if text in r.last.text)
        return asked.last.text.partition("(Sent ")[2].split("\n")[1:]

    world.fake.script, folder = lambda _: say("ok"), tmp_path_factory.mktemp("granted")
    assert await after("Read a.txt.") == []
    await world.call("workspace.grant", bot_id="Ada", path=str(folder))
    assert await after("Thanks. It is 3.50, i.e. cheap. See my profile.") == []
    for text in ("Read a.txt.", "看一下a.txt的内容", "Which files are there?", "哪个文件"):
        assert (await after(text))[-1].endswith(f' or shell on "{folder}".)')
    assert "create_assignment" in (await after("Have a worker read a.txt."))[-1]
    assert "functions grep, read_file" in (await after("Which file mentions tea?"))[-1]
    assert "read_file, write_file" in (await after("Copy a.txt to b.txt."))[-1]
    for text, language in (("ok 你好", "Chinese"), ("首都はどこ", "Japanese")):
        assert await after(text) == [f"(Reply in {language}, unless asked otherwise.)"]
    for text in ("What is 你好?", "what is 你好", "translate: 你好", "ça va"):
        assert await after(text) == []


async def test_the_hosts_mark_is_explained_before_anybody_else_can_be_quoted(world):
    assert b"[Host]" not in (await first_request(world)).raw
    crew = (await world.call("group.create", name="Crew", bot_ids=["Ada"]))["channel_id"]
    assert "[Host]" in (await first_request(world, crew, mention_bot_ids=["Ada"])).system


async def test_only_what_is_switched_on_is_offered_and_each_is_described(world):
    before = await first_request(world)
    assert {"browser", "mcp", "bridges", "skills"}.isdisjoint(offered(before))
    assert {"files", "web", "channels"} <= set(offered(before))
    world.fake.script = in_order(call("load_toolset", name="browser"), say("ok"))
    await world.ask("Browse.")
    assert results(world.fake.requests[-1])[0]["code"] == "switched-off"
    await world.call("browser.set_access", bot_id="Ada", enabled=True)
    assert "browser" in offered(await first_request(world))


async def test_toolsets_load_themselves_and_outlast_a_reset(world, model):
    await world.send("Work.")
    before = await model.step(call("create_assignment", purpose="Work", instructions="Go."))
    after = await model.step(say("Started."))
    assert {"stop_assignment", "channel_send", "stay_silent"} <= set(after.tool_names)
    assert "assignments" not in offered(after)
    arguments = [
        declared(r, "create_assignment")["parameters"]["properties"] for r in (before, after)
    ]
    assert ["continuity_key" in each for each in arguments] == [False, True]
    await world.call("group.create", name="Crew", bot_ids=["Ada"])
    await world.call("bot.reset", bot_id="Ada")
    await world.send("And?")
    assert {"stop_assignment", "group_leave", "channel_read"} <= set(
        (await model.next()).tool_names
    )


async def test_a_bot_knows_its_folders_without_a_call_and_a_change_costs_no_cache(
    world, tmp_path_factory
):
    one, two = (str(tmp_path_factory.mktemp(name)) for name in ("one", "two"))
    await world.call("workspace.grant", bot_id="Ada", path=one)
    first = await first_request(world)
    assert one in first.system and one not in first.last.text
    await world.call("workspace.grant", bot_id="Ada", path=two)
    await world.restart()
    second, third = await first_request(world), await first_request(world)
    assert second.extends(first) and two in second.last.text and two not in third.last.text
    assert [seen.role for seen in second.messages] == ["user", "assistant", "user"]


async def test_a_bot_is_pointed_to_the_index_of_its_memory_once_it_has_one(world):
    world.fake.script = in_order(call("write_file", path="README.md", content="Index"), say("ok"))
    await world.ask("Start an index.")
    assert "index" not in world.fake.requests[-1].system
    assert world.fake.requests[-1].last.role == "tool"
    await world.call("bot.reset", bot_id="Ada")
    assert '"README.md"' in (await first_request(world)).system


async def test_a_groups_members_are_named_once_and_again_when_they_change(world):
    bo, _ = await world.add_bot("Bo"), await world.add_bot("Cy")
    crew = (await world.call("group.create", name="Crew", bot_ids=["Ada", "Bo"]))["channel_id"]

    async def named():
        request = await first_request(world, crew, mention_bot_ids=["Ada"])
        return headings(request.last)[0].get("other_bots")

    assert (await named(), await named()) == ({bo["bot_id"]: "Bo"}, None)
    await world.call("bot.update", bot_id="Bo", name="Bob")
    assert await named() == {bo["bot_id"]: "Bob"}


async def test_finding_the_toolsets_of_a_step_asks_no_question_twice(world):
    def questions(db):
        spy = Mock(wraps=db)
        spy.recall = lambda query, *arguments: query(spy, *arguments)
        bot = bots.get(db, "Ada")
        world.runtime.tools.declared(spy, ownership.orchestrator(db, Audience(bot.bot_id)), 8000)
        return list(map(repr, spy.mock_calls))

    asked = world.runtime.database.peek(questions)
    assert len(set(asked)) == len(asked) > 1
