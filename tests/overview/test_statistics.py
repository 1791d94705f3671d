import trio

from actors.host import upkeep
from harness.messaging import counts
from tests.kit.fake_model import call


async def test_a_bot_and_a_group_are_counted_by_local_day_and_in_all(clock, world, team):
    await world.call("settings.set", time_zone="Asia/Kolkata")
    await team.wait_until(clock, "2040-01-02T12:00Z")
    await team.use("Ada", "channel_send", channel_id="Crew", text="Long ago.")
    await team.wait_until(clock, "2040-08-07T18:29Z")
    await team.post("The seventh.")
    assert (await world.call("group.statistics", channel_id="Crew"))["messages"]["total"] == 2
    await team.wait_until(clock, "2040-08-07T18:31Z")
    await team.post("The eighth.")
    await team.post("Hello.", "Ada")
    await team.restart()

    group = await world.call("group.statistics", channel_id="Crew")
    assert (group["since"], group["until"]) == ("2040-02-13", "2040-08-08")
    assert group["messages"] == {"total": 3, "days": {"2040-08-07": 1, "2040-08-08": 1}}
    assert [(a["author"]["id"], a["recent"], a["total"]) for a in group["authors"]] == [
        ("local", 2, 2),
        (team.ids["Ada"], 0, 1),
    ]
    await world.call("memory.status", bot_id="Ada")
    ada = await world.call("bot.statistics", bot_id="Ada")
    assert ada["messages"] == {"total": 3, "days": {"2040-08-08": 1}}
    spent = (await world.call("usage.get", bot_id="Ada", since="2040-01-01"))["total"]["spending"]
    assert ada["tokens"]["total"] == spent["input_tokens"] + spent["output_tokens"]
    assert ada["tokens"]["total"] > sum(ada["tokens"]["days"].values()) > 0
    assert ada["commits"]["total"] == 1
    assert (await world.refusal("group.statistics", channel_id="Ada")).code == "invalid-params"

    await world.call("settings.set", time_zone="Pacific/Auckland")
    group = await world.call("group.statistics", channel_id="Crew")
    assert group["messages"] == {"total": 3, "days": {"2040-08-08": 2}}
    await world.call("settings.set", time_zone="UTC")
    ada = await world.call("bot.statistics", bot_id="Ada")
    assert ada["messages"] == {"total": 3, "days": {"2040-08-07": 1}}


async def test_a_purge_and_a_delete_leave_the_count_of_who_wrote_when(world, team):
    async def totals():
        ada = await world.call("bot.statistics", bot_id=team.ids["Ada"])
        crew = await world.call("group.statistics", channel_id="Crew")
        return ada["messages"]["total"], crew["messages"]["total"], ada["tokens"]["total"] > 0

    await team.use("Ada", "channel_send", channel_id="Crew", text="To all.")
    sent = await team.use("Ada", "bot_dm_send", bot_id="Bo", text="To one.")
    assert await totals() == (4, 1, True)
    for channel_id in ("Crew", sent["channel_id"]):
        selection = {"channel_id": channel_id, "whole_channel": True}
        found = await world.call("purge.report", selection=selection)
        await team.do("purge.run", selection=selection, confirmation=found["confirmation"])
    (chip,) = (await world.call("bot.sent_to_bots", bot_id="Ada"))["sent"]
    assert chip["message_id"] == sent["message_id"]
    await team.do("bot.delete", bot_id="Ada", purge=True, memory=True)
    assert await totals() == (4, 1, False)
    await world.call("settings.set", time_zone="Asia/Tokyo")  # So they are counted anew.
    assert await totals() == (4, 1, False)


async def test_two_askers_count_a_backlog_once(world, team, monkeypatch):
    async def ask():
        totals.append((await world.call("group.statistics", channel_id="Crew"))["messages"])

    monkeypatch.setattr(counts, "_BATCH", 3)
    await team.tune("silent", "Ada", "Bo")
    await team.flood(map(str, range(20)))
    totals = []
    async with trio.open_nursery() as nursery:
        nursery.start_soon(ask)
        nursery.start_soon(ask)
    assert [each["total"] for each in totals] == [20, 20]


async def test_a_wake_is_a_turn_and_not_a_message(clock, world, team):
    await team.post("Last week.", "Ada")
    await team.wait(clock, 8 * 86_400)
    await team.tune("digest", "Ada", count=3)
    for text in "abc":
        await team.post(text)
    await team.tune("mentions", "Ada")
    await team.post("This rides along.")
    for text in "ab":
        await team.post(text, mention_bot_ids=["Ada"])
    assert (await world.call("bot.wakes", bot_id="Ada"))["turns"] == {
        "group-mention": 2,
        "group-ordinary": 1,
    }
    assert (await world.call("bot.wakes", bot_id="Ada", days=30))["turns"]["human-dm"] == 1


async def test_what_a_bot_wrote_to_other_bots_is_listed_without_its_text(clock, world, team):
    await team.use("Ada", "bot_dm_send", bot_id="Bo", text="First.")
    await team.wait(clock, 60)
    await team.use("Bo", "bot_dm_send", bot_id="Ada", text="Not hers.")
    await team.use("Ada", "channel_send", channel_id="Crew", text="To all.")
    last = await team.use("Ada", "bot_dm_send", bot_id="Cy", text="Second.")

    async def listed(**params):
        found = await world.call("bot.sent_to_bots", bot_id="Ada", **params)
        return found["sent"], found["truncated"]

    (to_bo, to_cy), truncated = await listed()
    assert (to_bo["to_bot_id"], truncated) == (team.ids["Bo"], False)
    assert to_cy == {
        "channel_id": last["channel_id"],
        "message_id": last["message_id"],
        "to_bot_id": team.ids["Cy"],
        "sent_at": to_cy["sent_at"],
    }
    assert await listed(limit=1) == ([to_cy], True)
    assert await listed(since=to_cy["sent_at"]) == ([to_cy], False)
    assert await listed(until=to_bo["sent_at"]) == ([to_bo], False)


async def test_assignments_by_folder_and_what_ends_with_their_bot(world, team, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("shop"))
    grant_id = (await team.do("workspace.grant", bot_id="Ada", path=folder))["grant_id"]
    for purpose, where in [("Own", None), ("Till", grant_id), ("Stock", grant_id)]:
        step = call("create_assignment", purpose=purpose, instructions="Go.", grant_id=where)
        await team.use_all("Ada", step)
    await team.do("schedule.create", bot_id="Ada", name="Tea", text="Tea.", in_seconds=900)
    await team.do("secret.set", bot_id="Ada", name="TOKEN", value="a-decoy-token")
    ending = await world.call("bot.dependents", bot_id="Ada")
    assert {each["kind"]: each["names"] for each in ending["dependents"]} == {
        "groups": ["Crew"],
        "schedules": ["Tea"],
        "grants": [folder],
        "secrets": ["TOKEN"],
    }
    assert (await world.call("bot.dependents", bot_id="Cy"))["dependents"] == []

    await team.do("workspace.revoke", grant_id=grant_id)
    again = (await team.do("workspace.grant", bot_id="Ada", path=folder))["grant_id"]
    await team.use("Ada", "create_assignment", purpose="Sale", instructions="Go.", grant_id=again)
    folders = (await world.call("assignment.folders", bot_id="Ada"))["folders"]
    assert {each["path"]: each["assignments"] for each in folders} == {folder: 3, "": 1}
    found = await world.call("assignment.folders", bot_id="Ada", search="till")
    assert found["folders"] == [{"path": folder, "assignments": 1}]
    for path, purposes in [(folder, {"Till", "Stock", "Sale"}), ("", {"Own"})]:
        page = await world.call("assignment.list", bot_id="Ada", folder=path)
        assert {each["purpose"] for each in page["assignments"]} == purposes
    first = await world.call("assignment.list", folder=folder, limit=2)
    rest = await world.call("assignment.list", folder=folder, cursor=first["cursor"])
    paged = [each["purpose"] for each in first["assignments"] + rest["assignments"]]
    assert paged == ["Sale", "Stock", "Till"]


async def test_the_upkeep_counts_a_busy_group_before_anyone_looks(world, team, monkeypatch):
    monkeypatch.setattr(counts, "_BATCH", 2)
    quiet = (await world.call("group.create", name="Quiet", bot_ids=[]))["channel_id"]
    busy = (await world.call("group.create", name="Busy", bot_ids=[]))["channel_id"]
    for group in (quiet, *[busy] * 7):
        await world.send("Hello.", to=group)

    await upkeep.do_round(world.runtime)

    counted = world.runtime.database.peek(lambda db: [counts.by_day(db, g) for g in (quiet, busy)])
    assert [sum(days.values()) for days in counted] == [0, 7]
