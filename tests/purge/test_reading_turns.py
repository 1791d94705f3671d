"""What came of a message goes, although it repeats none of it."""

import json
from datetime import UTC, datetime

import pytest

from actors.host.upkeep import compress_logs
from harness.audiences.records import Audience
from harness.search import index
from harness.sessions import log, ownership
from harness.sessions.events import Input, InputCause, Outcome, Replaced, TurnEnded, TurnStarted
from tests.kit.fake_model import call, say
from tests.kit.world import Puppet, eventually, open_world, reply, report
from tests.purge.test_purge import SECRET, holders, purge, texts, upload

OWN = "xylograph"


def of(message_id):
    return {"channel_id": "Ada", "message_ids": [message_id]}


async def turn(world, puppet, text, *answers, **more):
    message_id = await world.send(text, **more)
    for answer in answers:
        request = await puppet.step(answer)
    await world.wait(message_id)
    return message_id, request


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_the_new_context_is_what_came_before_and_the_messages_that_remain(tmp_path, api):
    def compact(tx):
        session_id = ownership.orchestrator(tx, Audience(bot_id)).session_id
        transcript = log.load(tx, session_id)
        number, summary = transcript.next_turn, Input(f"[Host] {OWN}", InputCause.SUMMARY)
        replaced = Replaced("summarised", (summary,), number, turn_from=1, unsettled_from=1)
        log.append(tx, transcript, TurnStarted(number), replaced)
        log.append(tx, transcript, TurnEnded(number, Outcome.COMPLETED))

    async with open_world(tmp_path, puppet := Puppet(), api=api) as world:
        bot_id = (await world.call("bot.get", bot_id="Ada"))["bot_id"]
        await turn(world, puppet, "Before.", call("list_workspace_grants"), reply("Early."))
        world.set_clock(-86_400)
        secret, _ = await turn(world, puppet, "My PIN.", reply(OWN))
        world.set_clock(-86_400)
        aside = call("channel_read", text="an-aside")
        await turn(world, puppet, "After.", aside, reply("Late."))
        last, _ = await turn(world, puppet, "Last.", reply("Gone too."))
        await world.runtime.database.write(compact)
        await world.restart()
        await compress_logs(world.runtime, world.now() + 10**6)

        found = await purge(world, of(secret))

        assert [each["excerpt"] for each in found["published"]] == [OWN]
        assert holders(world.home, OWN) == []
        assert OWN not in json.dumps(await world.events())
        _, request = await turn(world, puppet, "And now?", reply("Fine."))
        sent = request.raw.decode()
        assert all(each in sent for each in ("Before.", "Early.", "After.", "Late.", "Last."))
        assert "list_workspace_grants" in str(request.messages) and "an-aside" not in sent
        _, following = await turn(world, puppet, "Go on.", reply("Yes."))
        assert following.extends(request)

        await purge(world, of(last))
        _, request = await turn(world, puppet, "Again?", reply("Fine."))
        sent = request.raw.decode()
        assert "Late." in sent and "Go on." in sent
        assert not any(each in sent for each in ("an-aside", "Last.", "Gone too."))


async def test_notes_schedules_and_files_are_listed_and_go_unless_they_are_kept(tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "old.txt").write_text("Mine.\nTo do.\n")
    async with open_world(tmp_path / "home", puppet := Puppet()) as world:
        await world.call("workspace.grant", bot_id="Ada", path=str(work))
        await turn(world, puppet, "First.", call("remember", text="Stays."), reply("Yes."))
        message_id = await world.send(SECRET)
        for answer in (
            call("remember", text=f"Likes  {OWN}."),
            call("schedule_create", text=f"Ask about the {OWN}.", when="999s"),
            call("write_file", path=f"{work}/new.txt", content=OWN),
            call("write_file", path=f"{work}/kept.txt", content="Wanted."),
            call("edit_file", path=f"{work}/old.txt", old_text="To do.", new_text=OWN),
            call("edit_file", path=f"{work}/old.txt", old_text="Not there.", new_text="Mine."),
            call("create_assignment", purpose="Draw", instructions=OWN),
            reply("On it."),
        ):
            await puppet.step(answer)
        (await puppet.next_assignment()).answer(call("write_file", path="a", content=OWN))
        (await puppet.next_assignment()).answer(report("completed", "Drawn."))
        await puppet.step(reply(f"The {OWN} is drawn."))
        await world.settle()
        await turn(world, puppet, "Plans?", call("schedule_list"), reply("One."))
        listed = (await world.call("purge.report", selection=of(message_id)))["published"]
        assert sorted(each["place"] for each in listed) == [
            *["files"] * 3,
            *["messages"] * 2,
            *["notes", "reports", "schedules", "scratch"],
        ]
        keep = [each["key"] for each in listed if each["excerpt"].endswith(("kept.txt", "On it."))]

        await purge(world, of(message_id), keep=keep)

        assert holders(world.home, OWN) == []
        assert {each.name: each.read_text() for each in work.iterdir()} == {
            "kept.txt": "Wanted.",
            "old.txt": "Mine.\nTo do.\n",
        }
        assert (await texts(world))[2:5] == ["[purged]", "On it.", "[purged]"]
        assert (await world.call("schedule.list"))["schedules"] == []
        _, request = await turn(world, puppet, "Well?", reply("Yes."))
        assert b"Stays." in request.raw and OWN.encode() not in request.raw


async def test_what_was_read_from_an_attachment_goes_with_it(tmp_path):
    line = "The ledger of Quibblewick shows a shortfall."
    async with open_world(tmp_path, puppet := Puppet()) as world:
        file_id = await upload(world, f"First line.\n{line}\n".encode())
        message_id, _ = await turn(world, puppet, "A file.", reply("Seen."), file_ids=[file_id])
        opening = call("channel_attachment_open", file_id=file_id)
        await turn(world, puppet, "Read it.", opening, reply(OWN))
        await turn(world, puppet, "Quote it.", reply(f"It says: {line}"))
        await turn(world, puppet, f"So: {line}", reply("Yes."))

        found = await purge(world, of(message_id))

        assert [each["excerpt"] for each in found["published"]] == ["Seen.", OWN]
        assert (found["records"], len(found["repeats"])) == ({"messages": 1}, 1)
        assert holders(world.home, OWN) == []
        assert "Quibblewick" not in (await texts(world))[5]


async def test_each_way_to_read_it_again_makes_a_reading_turn(tmp_path):
    ways = [
        call("channel_read"),
        call("channel_read", text="lilac"),
        call("channel_read", message_id="m1"),
        call("recall", query="lilac"),
    ]
    async with open_world(tmp_path, puppet := Puppet()) as world:
        tomorrow = datetime.fromtimestamp(world.now() + 86_400, UTC).isoformat()
        message_id = await world.send("Wear lilac")
        await puppet.step(call("inbox_defer", until=tomorrow, end_turn=True))
        await world.settle()
        world.set_clock(90_000)
        await world.restart()
        assert "lilac" in (await puppet.step(reply(f"Reminded: {OWN}"))).last.text
        await world.settle()
        await turn(world, puppet, "So?", reply(f"Replied: {OWN}"), reply_to=message_id)
        while await world.runtime.database.write(index.catch_up):
            pass
        for number, way in enumerate(ways):
            await turn(world, puppet, "Look.", way, reply(f"{number}: {OWN}"))
        await turn(world, puppet, "Else?", reply("Stays."))

        found = await purge(world, of(message_id))

        assert (len(found["published"]), found["matches"]) == (2 + len(ways), [])
        assert holders(world.home, OWN) == holders(world.home, "Wear lilac") == []
        assert (await texts(world))[-1] == "Stays."


async def test_a_later_turns_short_quote_leaves_the_log_and_is_listed_elsewhere(tmp_path):
    """No provenance shows these: the turn only had the message in its context."""
    async with open_world(tmp_path, puppet := Puppet()) as world:
        secret, _ = await turn(world, puppet, "The password is swordfish, or 4711.", reply("Yes."))
        await turn(world, puppet, "Which was it?", reply("swordfish"))
        await turn(world, puppet, "And the other?", reply("Try 4711 then."))

        found = await purge(world, of(secret))

        assert [each["excerpt"] for each in found["matches"]] == ["swordfish", "Try 4711 then."]
        logged = [each.get("blocks") for each in await world.events()]
        assert "swordfish" not in str(logged) and "Try [purged] then." in str(logged)


async def test_it_is_followed_through_one_other_bot_and_no_further(tmp_path):
    async with open_world(tmp_path, puppet := Puppet()) as world:
        bo, cy = [(await world.add_bot(name))["bot_id"] for name in ("Bo", "Cy")]
        message_id = await world.send(SECRET)
        await puppet.step(call("bot_dm_send", bot_id=bo, text=f"One {OWN}.", end_turn=True))
        while "One" not in (waiting := await puppet.next()).last.text:
            waiting.answer(call("stay_silent"))
        waiting.answer(call("bot_dm_send", bot_id=cy, text=f"Two {OWN}.", end_turn=True))
        world.fake.script = lambda request: (
            call("channel_send", channel_id="Cy", text="Three.", end_turn=True)
            if "Two" in request.last.text
            else call("stay_silent")
        )
        await world.settle()

        found = await purge(world, of(message_id))

        assert [each["excerpt"] for each in found["published"]] == [f"One {OWN}.", f"Two {OWN}."]
        assert holders(world.home, OWN) == []
        assert await world.said("Cy") == ["Three."]


async def test_a_subagent_a_firing_and_a_question_are_followed(tmp_path):
    own = [
        call("schedule_create", text=f"Say {OWN}.", when="600s"),
        call("create_assignment", purpose="Draw", instructions="Go."),
        reply("On it."),
        call("ask_user_question", question=f"Is it a {OWN}?"),
    ]
    workers = [call("bot_subagent_fork", task=OWN), say(OWN), report("completed", "Drawn.")]

    def script(request):
        waiting = workers if b"A task from your" in request.raw else own
        return waiting.pop(0) if waiting else reply("Fine.")

    async def count():
        return len(await world.notices())

    async with open_world(tmp_path, script) as world:
        message_id = await world.send(SECRET)
        await eventually(count, 1)
        world.set_clock(700)
        await world.restart()
        await world.settle()
        assert own == workers == [] and "schedule-fired" in json.dumps(await world.events())

        await purge(world, of(message_id))

        assert holders(world.home, OWN) == []
        assert await world.ask("Still there?") == "done"


async def test_a_later_question_stays_although_it_has_the_words_of_a_purged_schedule(tmp_path):
    async def count():
        return len(await world.notices())

    async with open_world(tmp_path, puppet := Puppet()) as world:
        reminding = call("schedule_create", text="Tea", when="999s")
        message_id, _ = await turn(world, puppet, SECRET, reminding, reply("Set."))
        await world.send("Ask me something.")
        await puppet.step(call("ask_user_question", question="Tea or coffee?"))
        await eventually(count, 1)

        found = await world.call("purge.report", selection=of(message_id))

        assert [each["excerpt"] for each in found["published"]] == ["Tea", "Set."]
