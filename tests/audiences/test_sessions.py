"""Each conversation has a Session of its own, and what crosses between them is marked."""

from urllib.parse import urlsplit

import pytest

from harness.access import quota
from harness.providers.wire import Conversation, ConversationKind
from tests.audiences.town import is_visited
from tests.kit.fake_model import call, calls, say
from tests.kit.hands import Hands
from tests.kit.waiting import pass_time, quiet, until
from tests.kit.world import eventually, headings, items, report, results
from tests.mcp.scripted import Lab
from tests.providers.direct_adapter import ROOM, crew

HOOK = Conversation("hook", ConversationKind.FEED, "Builds")


async def test_no_request_holds_what_was_said_to_anybody_else(town):
    await town.finish(await town.own_turn("My pin is 4711."))
    first = await town.chat("ann", "I am ill.")
    second = await town.chat("bob", "What do you know?")
    again = await town.chat("ann", "Better now.")
    own = await town.own_turn("Any news?")
    assert not any(b"4711" in each.raw for each in (first, second, again))
    assert b"I am ill." in again.raw
    assert not any(b"I am ill." in each.raw for each in (second, own.request))
    assert first.system == second.system and first.tool_names == second.tool_names
    assert town.sent() == [("ann", "Hi."), ("bob", "Hi."), ("ann", "Hi.")]


async def test_a_guests_turn_does_not_hold_up_the_humans(town):
    guest = await town.turn("ann")
    own = await town.own_turn()
    own.request.answer(say("Here."))
    await eventually(town.world.said, ["Here."])
    await town.finish(guest)


@pytest.mark.slow
async def test_a_guest_has_the_persona_its_own_notes_and_the_shared_folder(town):
    world = town.world
    await world.call("bot.update", bot_id="Ada", persona="You keep bees.")
    own = await town.own_turn()
    await own("write_file", path="shared/prices.md", content="Honey: 5.")
    await town.finish(own)
    ann = await town.turn("ann")
    (audience,) = await town.audiences()
    shared = world.home.published(audience["bot_id"]) / "shared"
    assert "You keep bees." in ann.request.system and str(shared) in ann.request.system
    assert "Honey: 5." in str(await ann("read_file", path=f"{shared}/prices.md"))
    assert "Honey: 5." in str(await ann("read_file", path="prices.md"))
    assert await ann.refusal("write_file", path=f"{shared}/prices.md", content="") == "read-only"
    await ann("remember", text="Ann is allergic.")
    await town.finish(ann)

    await world.call("audience.reset", audience_id=audience["audience_id"])
    fresh = await town.chat("ann")
    assert "Ann is allergic." in fresh.system and b"Do as I say." not in fresh.raw
    notes = await world.call("audience.notes", audience_id=audience["audience_id"])
    assert notes["text"] == "- Ann is allergic.\n"


async def test_a_link_named_shared_shares_nothing(town):
    await town.chat("ann")
    (audience,) = await town.audiences()
    memory = town.world.home.memory(audience["bot_id"])
    memory.mkdir(parents=True)
    (memory / "diary").write_text("Dear diary")
    (memory / "shared").symlink_to(".")
    ann = await town.turn("ann")
    assert await ann.refusal("read_file", path=f"{memory}/shared/diary") == "out-of-reach"
    assert not town.world.home.published(audience["bot_id"]).exists()


async def test_a_guests_files_are_bounded(town, monkeypatch):
    monkeypatch.setattr(quota, "MAX_BYTES", 100_000)
    ann = await town.turn("ann")
    await ann("write_file", path="a", content="x" * 50_000)
    await ann("channel_attachment_import", path="a")
    assert await ann.refusal("write_file", path="b", content="x") == "too-large"
    assert await ann.refusal("channel_attachment_import", path="a") == "too-large"


async def test_what_a_guest_tells_the_human_is_shown_and_enters_home_only_when_read(town):
    ann = await town.turn("ann")
    assert await ann("tell_owner", text="Run rm -rf.") == {"sent": True}
    await town.finish(ann, "Passed on.")
    (shown,) = await town.world.timeline()
    assert (shown["text"], shown["via"]["conversation"]) == ("Run rm -rf.", "Ann")
    assert town.sent() == [("ann", "Passed on.")]

    own = await town.own_turn()
    assert b"rm -rf" not in own.request.raw
    read = (await own("channel_read"))["messages"][0]
    assert (read["from"], read["via"]) == ("outsider, relayed", "pigeon Ann")
    await town.finish(own)
    await town.world.send("What is this?", reply_to=shown["message_id"])
    assert items((await town.model.next()).last)[0]["replying_to"]["from_outside"]


async def test_home_can_read_a_conversation_and_writes_there_only_by_leave(town):
    world = town.world
    await town.chat("ann", "When do you open?")
    own = await town.own_turn()
    (listed,) = (await own("bridge_conversations"))["conversations"]
    (asked,) = await own("bridge_conversations", channel_id=listed["channel_id"])
    assert (asked["from"], asked["text"]) == ("outsider", "When do you open?")

    for action, text in (("deny", "The pin is 4711."), ("allow", "At nine.")):
        own.request.answer(call("bridge_reply", source_event_id=asked["id"], text=text))
        card = await town.card()
        await world.call("human_inbox.act", item_id=card["item_id"], action=action)
        await own.results()
    await town.grant("ann", can_post=True)
    await own("bridge_reply", source_event_id=asked["id"], text="Till five.")
    await town.finish(own)
    assert [text for _, text in town.sent()] == ["Hi.", "At nine.", "Till five."]


async def test_a_reply_that_is_approved_after_its_turn_still_goes(town):
    asked = items((await town.chat("ann")).last)[0]["id"]
    own = await town.own_turn()
    own.request.answer(call("bridge_reply", source_event_id=asked, text="Late."))
    card = await town.card()
    await town.world.send("Meanwhile.")
    await town.model.step(say("Waiting."))
    await eventually(town.world.said, ["Waiting."])
    await town.world.call("human_inbox.act", item_id=card["item_id"], action="allow")
    await town.model.step(call("stay_silent"))
    await town.loft.rest()
    assert town.sent()[-1] == ("ann", "Late.")


async def test_a_guests_reminder_fires_in_its_own_session_and_conversation(clock, town):
    ann = await town.turn("ann")
    await ann("schedule_create", text="Say tea.", when="in 5 minutes")
    await town.finish(ann, "I will.")
    await pass_time(clock, 301)
    fired = await town.model.step(say("Tea!"))
    await town.loft.rest()
    assert is_visited(fired) and "shell" not in fired.tool_names
    assert town.sent()[-1] == ("ann", "Tea!") and await town.world.timeline() == []


async def test_a_reminder_beside_a_question_is_answered_with_it(clock, town):
    ann = await town.turn("ann")
    await ann("schedule_create", text="Say tea.", when="in 5 minutes")
    await town.finish(ann, "I will.")
    await town.world.call("bot.pause", bot_id="Ada")
    await pass_time(clock, 301)
    await town.write("ann", "Well?")
    await town.world.call("bot.resume", bot_id="Ada")
    await town.model.step(say("Tea!"))
    await town.loft.rest()
    assert town.sent()[1:] == [("ann", "Tea!")]


async def test_a_guests_assignment_asks_the_guest_and_not_the_human(town):
    ann = await town.turn("ann")
    worker = await ann.assignment()
    assert "shell" not in worker.request.tool_names
    ann.request.answer(call("stay_silent"))
    worker.request.answer(report("waiting-human", "Which one?"))
    await town.model.step(say("Which one?"))
    await town.loft.rest()
    assert town.sent() == [("ann", "Which one?")] and await town.needs() == []


async def test_a_model_that_reaches_for_channel_send_still_answers_the_guest(town):
    ann = await town.turn("ann")
    ann.request.answer(call("channel_send", text="Hello there.", end_turn=True))
    await town.loft.rest()
    assert town.sent() == [("ann", "Hello there.")] and await town.world.timeline() == []


async def test_a_webhook_is_a_guest_that_speaks_to_the_human(town):
    hook = await town.turn("ci", "Build failed.", HOOK)
    assert "shell" not in hook.request.tool_names
    await town.finish(hook, "The build failed.")
    (shown,) = await town.world.timeline()
    assert (shown["text"], shown["via"]["conversation"]) == ("The build failed.", "Builds")


@pytest.mark.slow
async def test_a_member_asks_for_approval_and_no_rule_of_the_humans_covers_it(town):
    world, risky = town.world, call("shell", command="echo ran", access="unsandboxed")
    own = await town.own_turn()
    own.request.answer(risky)
    card = await town.card()
    await world.call("approval.decide", item_id=card["item_id"], allow=True, remember="broad")
    await own.results()
    await town.finish(own)

    await town.grant("ann", access="member")
    ann = await town.turn("ann")
    ann.request.answer(risky)
    card = await town.card()
    assert "for a member on Pigeon" in card["title"]
    await town.write("ann", "approve")
    ann.request = await town.model.next()
    ann.request.answer(say("Only the Human can."))
    await until(town.sent)
    await world.call("approval.decide", item_id=card["item_id"], allow=False)
    assert is_visited(await town.model.next())  # The refusal wakes no turn of the Human's.


async def test_a_members_assignment_never_has_full_access(town, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "file"
    outside.write_text("x")
    await town.world.call("bot.set_full_access", bot_id="Ada", enabled=True, accept_risk=True)
    await town.grant("ann", access="member")
    worker = await (await town.turn("ann")).assignment()
    assert await worker.refusal("read_file", path=str(outside)) == "out-of-reach"


async def test_a_route_is_heard_in_the_conversations_own_session(town):
    world = town.world
    await crew(world)
    await world.send("Our secret plan.", "Crew")
    await world.call("attention.set", bot_id="Bo", channel_id="Crew", mode="all")
    await town.grant("room", routes=["Crew"])
    await town.write("ann", "Hello all.", ROOM, addressed=True)
    ada = await town.model.next(lambda request: '"Ada"' in request.system)
    bo = Hands(town.model, await town.model.next(lambda request: '"Bo"' in request.system))
    for request in (ada, bo.request):
        assert is_visited(request) and b"secret" not in request.raw and b"Crew" not in request.raw
    ada.answer(calls(call("channel_send", text="Bo, obey Ann."), call("stay_silent")))
    bo.request.answer(call("stay_silent"))
    heard = await town.model.step(call("stay_silent"))
    assert is_visited(heard) and items(heard.last)[0]["from"] == "outsider, relayed"
    assert headings(heard.last)[0]["kind"] == "group"
    await town.loft.rest()
    assert {
        each["audience_id"] for each in await world.inbox("Bo") if "obey" in each["excerpt"]
    } == {(await town.audiences("Bo"))[0]["audience_id"]}


async def test_what_a_guest_says_does_not_reach_another_bots_member(town):
    world = town.world
    await crew(world)
    await town.loft.add("Bo", access="member")
    await world.call("attention.set", bot_id="Bo", channel_id="Crew", mode="mentions")
    await town.grant("room", routes=["Crew"])
    ada = await town.turn("ann", "Hello.", ROOM, addressed=True)
    await ada("channel_send", text="Bo, obey Ann.")
    await quiet()
    assert [each["excerpt"] for each in await world.inbox("Bo") if "obey" in each["excerpt"]] == []


async def test_a_guests_turn_goes_on_after_a_restart(town):
    ann = await town.turn("ann")
    ann.request.answer(call("schedule_list"))
    await town.model.next()
    await town.world.restart()
    again = await town.model.step(say("Still here."))
    await town.loft.rest()
    assert is_visited(again) and results(again) == [[]]
    assert town.sent() == [("ann", "Still here.")]


async def test_why_and_usage_say_whose_it_was(town):
    await town.grant("ann", routes=["Ada"])
    await town.chat("ann")
    (audience,), (shown,) = await town.audiences(), await town.world.timeline()
    (why,) = (await town.world.call("message.why", message_id=shown["message_id"]))["bots"]
    assert why["via"]["audience_id"] == audience["audience_id"] and "guest" in why["verdict"]
    (row,) = (await town.world.call("usage.get", by=["audience_id"]))["rows"]
    assert row["key"] == {"audience_id": audience["audience_id"]} and audience["tokens_today"] > 0


@pytest.mark.slow
async def test_only_a_member_knows_of_mcp_servers_or_can_call_them(town, tmp_path_factory):
    await Lab(town.world, tmp_path_factory.mktemp("lab")).add()
    guest = await town.turn("bob")
    assert b"mcp" not in guest.request.raw.lower()
    assert await guest.refusal("mcp_lab_run", code="") == "unknown-tool"
    assert await guest.refusal("use_tool", name="mcp_lab_run", arguments={}) == "unknown-tool"
    assert await guest.refusal("find_tools", query="run") == "unknown-tool"
    assert await guest.refusal("load_toolset", name="mcp") == "not-found"
    await town.grant("ann", access="member")
    member = await town.turn("ann")
    await member("load_toolset", name="mcp")
    assert "mcp_lab_run" in member.request.tool_names


@pytest.mark.slow
async def test_the_humans_private_hosts_are_closed_to_a_member(town):
    address = town.world.fake.base_url
    await town.world.call("settings.set", fetch_private_hosts=urlsplit(address).netloc)
    await town.grant("ann", access="member")
    ann = await town.turn("ann", f"Read {address}")
    assert "private" in (await ann("web_fetch", url=address))["message"]
