"""What an export tells of guests and members."""

import pytest

from harness.bots import registry as bots
from harness.memory import publications


@pytest.fixture
async def visited(town):
    ann = await town.turn("ann", "HEARD from Ann.")
    await ann("remember", text="NOTED for Ann.")
    await ann("write_file", path="list.md", content="FILED for Ann.")
    await ann("schedule_create", text="DUE for Ann.", when="3600s")
    await ann("tell_owner", text="RELAYED for Ann.")
    await town.finish(ann, "SENT to Ann.")
    return town


async def test_only_what_is_chosen_leaves_and_never_a_guests_log_notes_or_schedule(
    world, visited, desk
):
    def told():
        words = ("HEARD", "NOTED", "FILED", "DUE", "RELAYED", "SENT", "Ann")
        return {word for word in words if word in desk.everything()}

    await desk.export(world, memory=["."], attention=True, policies=True, access=True)
    assert told() == set()
    await desk.export(world, channel_ids=["Ada"])
    assert told() == {"RELAYED", "Ann"}
    await desk.export(world, channel_ids=["Ada"], redact=["others"])
    assert told() == set() and desk.lines("channels")[0]["redacted"] == "others"
    await desk.export(world, outbox=True)
    assert told() == {"SENT", "Ann"}


async def test_a_relayed_message_stays_outside_text_through_imports(world, visited, desk):
    await desk.export(world, channel_ids=["Ada"])
    (line,) = desk.lines("channels")
    assert line["via"] == {"access": "guest", "platform": "pigeon", "conversation": "Ann"}
    await desk.adopt(world)
    (message,) = await world.timeline("Copy")
    assert message["external"]["sender"] == "Ada, relaying a guest: pigeon Ann"
    assert message["external"]["imported"]["author_kind"] == "bridged"
    assert (await world.call("audience.list", bot_id="Copy"))["audiences"] == []
    await desk.export(world, "Copy", channel_ids=["Copy"], redact=["others"])
    assert "Ann" not in desk.everything()


async def test_the_checklist_names_each_conversations_access(world, visited, desk):
    await visited.trust("bob")
    await visited.chat("bob")
    await visited.chat("cat")
    await visited.grant("cat", access="home")
    facts = (await desk.export(world, access=True))["preview"]["facts"]
    listed = {each["name"]: each["access"] for each in facts["access"]["conversations"]}
    assert listed == {"*": "guest", None: "guest", "Bob": "member", "Cat": "home"}


async def test_what_was_held_back_from_guests_stays_held_in_an_imported_bot(world, town, desk):
    await desk.remember(world, {"shared/hours.md": b"Nine to five.", "shared/tea.md": b"Green."})
    own = await town.own_turn()
    await own("bridge_conversations")
    await own("edit_file", path="shared/tea.md", old_text="Green", new_text="The diary")
    await own("write_file", path="PERSONA.md", content="The diary")
    await town.finish(own)
    await world.call("bot.reset", bot_id="Ada")
    await desk.remember(world, {"shared/prices.md": b"Honey: 5."})
    await desk.export(world, memory=["."])
    bot_id = (await desk.adopt(world))["bot_id"]

    def given():
        persona = world.runtime.database.peek(
            lambda db: publications.persona(db, bots.get(db, bot_id))
        )
        return persona, sorted(each.name for each in world.home.published(bot_id).rglob("*.md"))

    held = (await world.call("memory.unpublished", bot_id="Copy"))["files"]
    assert [each["path"] for each in held] == ["PERSONA.md", "shared/tea.md"]
    await world.call("bot.reset", bot_id="Copy")
    assert given() == ("", ["hours.md", "prices.md"])
    digests = {each["path"]: each["digest"] for each in held}
    await world.call("memory.publish", bot_id="Copy", digests=digests)
    persona, files = given()
    assert persona == "The diary" and "tea.md" in files
