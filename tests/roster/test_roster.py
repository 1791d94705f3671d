from random import Random

import trio

from tests.kit.fake_model import call
from tests.kit.team import done


async def entries(world):
    return {entry["name"]: entry for entry in (await world.call("roster.get"))["entries"]}


async def test_pins_come_first_then_sections_then_the_latest_message(world, team):
    await team.post("Older.", "Cy")
    await team.post("Newer.")
    assert list(await entries(world)) == ["Crew", "Cy", "Ada", "Bo"]
    await world.call("roster.add_section", name="Work")
    for name in ("Ada", "Cy"):
        await world.call("roster.arrange", channel_id=name, section_id="work")
    await world.call("roster.arrange", channel_id="Bo", pinned=True)
    assert list(await entries(world)) == ["Bo", "Cy", "Ada", "Crew"]
    await world.call("roster.order", channel_ids=["Ada", "Cy"])
    await world.restart()
    assert list(await entries(world)) == ["Bo", "Ada", "Cy", "Crew"]
    await world.call("roster.order", channel_ids=[])
    await world.call("roster.remove_section", section_id="Work")
    assert list(await entries(world)) == ["Bo", "Crew", "Cy", "Ada"]


async def test_sections_have_unique_names_and_can_be_renamed_and_moved(world, team):
    for name in ("A", "B", "C"):
        await world.call("roster.add_section", name=name)
    await world.call("roster.update_section", section_id="C", name="First", position=0)
    assert (await world.refusal("roster.add_section", name="a")).code == "conflict"
    sections = (await world.call("roster.get"))["sections"]
    assert [section["name"] for section in sections] == ["First", "A", "B"]


async def test_a_hidden_channel_is_not_unread_and_bot_dms_start_hidden(world, team):
    dm = (await team.use("Ada", "bot_dm_send", bot_id="Bo", text="Psst."))["channel_id"]
    assert [name for name, e in (await entries(world)).items() if e["hidden"]] == ["Ada and Bo"]
    await world.call("roster.arrange", channel_id="Ada", hidden=True)
    assert (await world.call("human_inbox.counts"))["unread"] == 0
    await world.call("roster.arrange", channel_id=dm, hidden=False)
    assert (await world.call("human_inbox.counts"))["unread"] == 1


async def test_the_read_position_only_moves_forward_and_writing_moves_it(world, team):
    async def unread():
        return (await entries(world))["Crew"]["unread"]

    await world.call("channel.subscribe", channel_id="Crew", receipts=True)
    await team.use_all("Ada", *[call("channel_send", channel_id="Crew", text="Hi.")] * 3)
    assert (await unread(), (await entries(world))["Crew"]["latest"]["excerpt"]) == (3, "Hi.")
    for revision in (2, 1):
        await world.call("channel.mark_read", channel_id="Crew", revision=revision)
    assert await unread() == 1
    await team.post("Seen.")
    await world.call("channel.mark_read", channel_id="Crew", revision=3)
    assert await unread() == 0
    assert [each["revision"] for each in world.rpc.notifications("channel.read")] == [2]

    await world.call("channel.mark_read", channel_id="Crew", revision=999)
    said = await team.use("Ada", "channel_send", channel_id="Crew", text="News.")
    found = await world.call(
        "channel.receipts", channel_id="Crew", message_ids=[said["message_id"]]
    )
    assert (await unread(), found["receipts"][0]["read_by_human"]) == (1, False)


async def test_receipts_follow_each_bot_and_stream_to_those_who_ask(world, team):
    await team.tune("mentions", "Ada", "Bo")
    await world.call("channel.subscribe", channel_id="Crew", receipts=True)
    async with world.connect() as plain:
        await plain.call("channel.subscribe", channel_id="Crew")
        context = await team.post("Chatter.")
        assert await team.receipts(context) == {"Ada": "delivered", "Bo": "delivered"}
        team.plan("Ada", done("Ada").paused(go := trio.Event()))
        asked = await world.send("You.", "Crew", mention_bot_ids=["Ada"])
        await world.fake.wait_for_requests(1)
        assert await team.receipts(asked) == {"Ada": "working", "Bo": "delivered"}
        await team.release(go)
        await plain.call("host.status")
    await world.call("host.status")
    changes = world.rpc.notifications("channel.receipts_changed")
    assert [(change["bot_id"], change["states"]) for change in changes] == [
        (team.ids["Ada"], {context: "read", asked: "working"}),
        (team.ids["Ada"], {context: "handled", asked: "handled"}),
    ]
    assert plain.notifications("channel.receipts_changed") == []


async def test_a_client_is_told_which_views_have_gone_stale(world, team):
    async def stale_after(method, **params):
        before = len(world.rpc.notifications("views.changed"))
        await world.call(method, **params)
        await world.rpc.until(lambda: len(world.rpc.notifications("views.changed")) > before)
        (changed,) = world.rpc.notifications("views.changed")[before:]
        return changed["views"]

    for _ in range(2):
        await world.call("views.subscribe")
    assert "roster" in await stale_after("group.rename", channel_id="Crew", name="Band")
    assert "bots" in await stale_after("bot.pause", bot_id="Bo")
    schedule = {"bot_id": "Ada", "text": "Go.", "in_seconds": 600}
    assert await stale_after("schedule.create", **schedule) == ["schedules"]


async def test_a_message_makes_only_its_own_entry_stale(world, team):
    def changes():
        return [n for n in world.rpc.notifications("views.changed") if "roster" in n["views"]]

    await world.call("views.subscribe")
    await team.post("Hello.", "Cy")
    await world.rpc.until(changes)
    cy = (await entries(world))["Cy"]
    assert changes()[0]["channel_ids"] == [cy["channel_id"]]
    some = await world.call("roster.get", channel_ids=[cy["channel_id"], "gone"])
    assert some["entries"] == [cy]
    await world.call("roster.arrange", channel_id="Bo", pinned=True)
    await world.rpc.until(lambda: "channel_ids" not in changes()[-1])


async def test_the_badge_always_equals_what_the_roster_shows_as_unread(world, team):
    random = Random(0)
    await team.tune("silent", "Ada", "Bo")
    for number in range(25):
        match random.choice(["bot", "bot", "human", "some", "all"]):
            case "bot":
                await team.use("Ada", "channel_send", channel_id="Crew", text=f"News {number}")
            case "human":
                await team.post("Thanks.")
            case "some":
                await world.call("channel.mark_read", channel_id="Crew", revision=number // 2)
            case "all":
                await world.call("human_inbox.mark_all_read")
        shown = sum(each["unread"] for each in (await entries(world)).values())
        assert (await world.call("human_inbox.counts"))["unread"] == shown


async def test_a_place_in_the_order_stays_behind_and_a_new_chat_leads(world, team):
    await world.call("roster.order", channel_ids=["Cy", "Bo"])
    await team.post("The latest.")
    assert list(await entries(world))[:2] == ["Cy", "Bo"]
    await world.call("roster.arrange", channel_id="Cy", hidden=False)
    await world.call("roster.arrange", channel_id="Bo", pinned=True)
    assert [(await entries(world))[name]["position"] for name in ("Cy", "Bo")] == [0, None]
    await world.add_bot("Di")
    assert list(await entries(world))[:3] == ["Bo", "Di", "Cy"]


async def test_several_channels_are_arranged_together_or_not_at_all(world, team):
    async def pinned():
        entries = (await world.call("roster.get"))["entries"]
        return {each["name"] for each in entries if each["pinned"]}

    await world.refusal("roster.arrange", channel_id="Ada", also=["Bo", "Nobody"], pinned=True)
    assert await pinned() == set()
    await world.call("roster.arrange", channel_id="Ada", also=["Bo", "Crew"], pinned=True)
    assert await pinned() == {"Ada", "Bo", "Crew"}
