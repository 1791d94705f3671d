"""Purging what a guest wrote, forgetting a guest, and ending a bot that has guests."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from harness.portability.backup import restoring, saving
from harness.providers.wire import Conversation, ConversationKind
from tests.audiences.town import is_visited
from tests.backup import profiles
from tests.kit.fake_model import call, say
from tests.kit.hands import Hands
from tests.kit.world import eventually, report
from tests.providers.direct_adapter import ROOM
from tests.purge.test_purge import WORD, holders, purge

SECRET = f"The {WORD} lies under the third step of the stairs."
OWN_WORDS = "paraphrased-qjzx"
NAME = "Annabelle-xqzj"
ANN = Conversation("ann", ConversationKind.DM, NAME)


async def spread(town, text):
    """Ann's Session puts a text wherever a guest can. Returns her audience."""
    ann = await town.turn("ann", SECRET, ANN)
    await ann("remember", text=text)
    await ann("schedule_create", text=text, when="3600s")
    await ann("tell_owner", text=text)
    created = await ann("create_assignment", purpose=text, instructions=text)
    (await town.model.next_assignment()).answer(report("completed", text))
    await ann("wait_for_assignment", assignment_id=created["assignment_id"])
    await town.finish(ann, text)
    return (await town.audiences())[-1]


async def first_event(world):
    return {"source_event_ids": [(await world.inbox())[0]["source_event_id"]]}


def naming(world, text):
    """The tables that have a row with this text."""
    return {table for table, rows in profiles.rows(world.home).items() if text in repr(rows)}


async def test_a_guests_message_goes_from_all_that_its_session_made(world, town):
    await spread(town, SECRET)
    ada = await town.own_turn()
    assert WORD in str(await ada("channel_read", channel_id="Ada"))
    await ada("remember", text=SECRET)
    await town.finish(ada)
    assert holders(world.home).count("NOTES.md") == 2

    found = await purge(world, await first_event(world))

    assert found["matches"] == [] and len(found["sessions"]) == 3
    places = {each["place"] for each in found["published"]}
    assert places == {"messages", "notes", "outbox_intents", "reports", "schedules"}
    shutil.rmtree(next(world.home.memories.iterdir()) / ".git")  # Its history is beyond recall.
    assert holders(world.home) == []
    assert WORD not in str((await town.chat("ann")).body)


async def test_a_later_copy_goes_from_a_send_that_waited_for_its_approval(world, town):
    await town.chat("ann")
    asked = (await first_event(world))["source_event_ids"][0]
    selection = {"channel_id": "Ada", "message_ids": [await world.send(SECRET)]}
    await town.finish(Hands(town.model, await town.model.next()))
    ada = await town.own_turn()
    ada.request.answer(call("bridge_reply", text=f"Later: {SECRET}", source_event_id=asked))
    await world.call("approval.decide", item_id=(await town.card())["item_id"], allow=True)
    await town.finish(Hands(town.model, await town.model.next()))
    assert WORD in str(town.sent())

    assert (await purge(world, selection))["matches"] == []
    assert holders(world.home) == []


async def test_the_same_words_stay_where_they_did_not_come_from_that_guest(world, town):
    await town.chat("ann", SECRET)
    ada, bob = await town.own_turn(), await town.turn("bob")
    for hands in (ada, bob):
        await hands("remember", text=SECRET)
        await hands("schedule_create", text=SECRET, when="3600s")
    ada.request.answer(say("Done."))
    await town.finish(bob)

    found = await purge(world, await first_event(world))

    assert holders(world.home).count("NOTES.md") == 2
    assert [each["text"] for each in (await world.call("schedule.list"))["schedules"]] == [
        SECRET
    ] * 2
    assert [each["place"] for each in found["matches"]].count("schedules") == 2
    assert len(found["files"]) == 2 and len(found["sessions"]) == 1


async def test_what_a_forgotten_member_wrote_into_a_granted_folder_stays(
    world, town, tmp_path_factory
):
    work = tmp_path_factory.mktemp("work")
    await world.call("workspace.grant", bot_id="Ada", path=str(work))
    await town.trust("ann")
    ann = await town.turn("ann", SECRET, ANN)
    await ann("write_file", path=f"{work}/result", content=OWN_WORDS)
    await town.finish(ann)
    found = await purge(world, {"conversation": (await town.audiences())[-1]["audience_id"]})
    assert (found["published"], (work / "result").read_text()) == ([], OWN_WORDS)


async def test_a_forgotten_guest_leaves_nothing_and_comes_back_as_a_stranger(world, town):
    await town.trust("ann")
    closed = await spread(town, OWN_WORDS)
    await town.trust("ann", False)
    ann = await town.turn("ann", "Keep this too.", ANN)
    await ann("write_file", path="a/" * 300 + "deep.md", content=OWN_WORDS)
    await ann("write_file", path="gift.md", content=OWN_WORDS)
    for sent in (True, False):
        file = await ann("channel_attachment_import", path="gift.md")
        if sent:
            assert "code" not in await ann("bridge_reply_file", file_id=file["file_id"])
    tomorrow = datetime.fromtimestamp(world.now() + 86_400, UTC).isoformat()
    ann.request.answer(call("inbox_defer", until=tomorrow, end_turn=True))
    await town.loft.rest()
    bob = await town.turn("bob", "I am Bob.")
    await bob("remember", text="Bob stays.")
    await town.finish(bob, "Hello, Bob.")
    ids = [each["audience_id"] for each in await town.audiences()]
    usage = await world.call("usage.get")

    found = await purge(world, {"conversation": closed["audience_id"]})

    assert found["forgotten"] == {
        "platform": "pigeon",
        "name": NAME,
        "bots": ["Ada"],
        "audience_ids": sorted(ids[:2]),
        "sessions": 3,
        "assignments": 1,
        "schedules": 1,
        "sends": 2,
    }
    assert (found["messages"], found["matches"], found["files"]) == (4, [], [])
    for text in (WORD, OWN_WORDS, NAME, "Keep this too."):
        assert holders(world.home, text) == []
    for each in ids[:2]:
        assert naming(world, each) <= {"daily_usage", "outbox_intents", "source_events"}
        assert list(world.home.root.rglob(each)) == []
    assert profiles.rows(world.home)["deadlines"] == []
    assert await world.call("usage.get") == usage
    assert [each["audience_id"] for each in await town.audiences()] == ids[2:]
    assert "Bob stays." in str((await town.chat("bob")).body)
    again = await town.turn("ann", "Remember me?", ANN)
    assert len(again.request.messages) == 1 and NAME in str(await town.audiences())
    assert list(world.home.attachments.iterdir()) == []


async def test_forgetting_stops_what_runs_for_it_and_holds_while_they_write_on(world, town):
    await town.grant("ann", access="member")
    ann = await town.turn("ann", SECRET)
    await ann.assignment()
    ann.request.answer(call("shell", command=f"echo {OWN_WORDS}", access="unsandboxed"))
    await town.card()
    ada = await town.own_turn()
    selection = {"conversation": "pigeon/ann"}
    found = await world.call("purge.report", selection=selection)
    await town.write("bob", "Meanwhile.")
    bob = Hands(town.model, await town.model.next(is_visited))
    await town.write("ann", f"More about the {WORD}.")

    await world.call("purge.run", selection=selection, confirmation=found["confirmation"])

    assert holders(world.home) == holders(world.home, OWN_WORDS) == []
    assert await town.needs() == []
    ada.request.answer(say("Still here."))
    await town.finish(bob, "So am I.")
    assert await world.said() == ["Still here."] and town.sent() == [("bob", "So am I.")]
    assert [each["conversation_id"] for each in await town.audiences()] == ["bob"]


async def test_every_bot_forgets_a_shared_conversation(world, town):
    await world.add_bot("Bo")
    await world.call("group.create", name="Crew", bot_ids=["Ada", "Bo"])
    await town.grant("room", routes=["Crew"])
    await town.finish(await town.turn("ann", SECRET, ROOM, addressed=True), OWN_WORDS)
    found = await purge(world, {"conversation": "pigeon/room"})
    assert found["forgotten"]["bots"] == ["Ada", "Bo"]
    assert await town.audiences() == await town.audiences("Bo") == []
    assert holders(world.home) == holders(world.home, OWN_WORDS) == []


async def test_an_older_backup_does_not_bring_a_forgotten_guest_back(
    world, town, tmp_path_factory, monkeypatch
):
    monkeypatch.setattr(os, "sync", lambda: None)
    ann = await spread(town, OWN_WORDS)
    saving.save(world.home, backup := tmp_path_factory.mktemp("kept") / "backup")
    await purge(world, {"conversation": ann["audience_id"]})
    await world.crash()
    restoring.restore(world.home, backup, replace=True)
    await world.start()
    for text in (WORD, OWN_WORDS, NAME):
        assert holders(world.home, text) == []
    assert await town.audiences() == [] and profiles.rows(world.home)["deadlines"] == []


@pytest.mark.parametrize(
    ("selection", "code"),
    [
        ({"conversation": "aud_000000000000"}, "not-found"),
        ({"conversation": "home"}, "not-found"),
        ({"conversation": ""}, "not-found"),
        ({"conversation": "pigeon/nobody"}, "not-found"),
        ({"conversation": "pigeon/ann", "channel_id": "Ada"}, "invalid-params"),
    ],
)
async def test_only_a_known_conversation_is_forgotten_and_alone(world, town, selection, code):
    await town.chat("ann")
    assert (await world.refusal("purge.report", selection=selection)).code == code


async def test_one_conversations_report_confirms_no_other(world, town):
    await town.chat("ann")
    await town.chat("bob")
    found = await world.call("purge.report", selection={"conversation": "pigeon/ann"})
    run = {"selection": {"conversation": "pigeon/bob"}, "confirmation": found["confirmation"]}
    assert (await world.refusal("purge.run", **run)).code == "conflict"
    assert not any(each["closed_at"] for each in await town.audiences())


async def crowd(town):
    """Four guests think, one of them with an Assignment, and two more wait for their turn."""
    await (await town.turn("ann")).assignment()
    for who in ("bob", "cat", "dan"):
        await town.turn(who)
    for who in ("eve", "fay"):
        await town.write(who, "Anyone?")


async def test_archiving_ends_guests_turns_and_they_can_write_again_afterwards(world, town):
    await crowd(town)
    await world.call("bot.archive", bot_id="Ada")
    await world.settle()
    assert set(await world.states()) == {"ignored"}
    await world.call("bot.unarchive", bot_id="Ada")
    await world.call("provider.pause", account_id=town.loft.accounts["Ada"], paused=False)

    async def is_online():
        return (await world.call("provider.list"))["accounts"][0]["state"]

    await eventually(is_online, "online")
    world.fake.script = lambda _: say("Back.")
    await town.loft.bring("Ada", town.message("ann", "And now?"))
    await town.loft.rest()
    assert town.sent() == [("ann", "Back.")]


async def test_a_purged_bot_leaves_no_audience_folder_or_deadline(world, town):
    await spread(town, OWN_WORDS)
    await town.grant("room", collect="all")
    await town.write("ann", "Chatter.", ROOM)
    await crowd(town)
    ids = [each["audience_id"] for each in await town.audiences()]

    await world.call("bot.delete", bot_id="Ada", purge=True, memory=True)

    for each in ids:
        assert naming(world, each) <= {"outbox_intents", "source_events"}
        assert list(world.home.root.rglob(each)) == []
    assert profiles.rows(world.home)["deadlines"] == []
    await world.settle()
    assert not [
        each
        for each in world.runtime.supervisor.children["workforce"].child_names()
        if "aud" in each
    ]
