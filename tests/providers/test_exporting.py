import json

from tests.export.conftest import Desk
from tests.purge.test_purge import holders, purge


async def test_the_outbox_and_access_travel_closed_and_without_authority(
    world, platform, rig, tmp_path_factory
):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    await platform.say(platform.dm, "hello")
    await rig.texts(1)
    (work := desk.folder / "project").mkdir()
    await world.call("workspace.grant", bot_id="Ada", path=str(work))

    for attention in (True, False):
        done = await desk.export(world, outbox=True, attention=attention, redact=["others"])
        access, (sent,) = done["preview"]["facts"]["access"], desk.lines("outbox")
        assert [each["event"] for each in desk.lines("events")].count(sent["event"]) == 1
        assert [each["account_id"] for each in access["accounts"]] == [sent["account_id"]]
        assert [each["grant_id"] for each in access["conversations"]] == [sent["grant_id"]]
        assert access["folders"] == []

    await desk.export(world, outbox=True, access=True)
    assert str(desk.folder) not in desk.everything()
    receipt = await desk.adopt(world)
    kept = world.home.memory(receipt["bot_id"]) / receipt["archive"] / "access.json"
    assert [each["name"] for each in json.loads(kept.read_text())["folders"]] == ["project"]
    for table in ("provider_accounts", "workspace_grants", "outbox_intents"):
        sql = f"SELECT DISTINCT bot_id FROM {table}"
        assert receipt["bot_id"] not in world.runtime.database.peek(lambda db, s=sql: db.column(s))


async def test_an_export_from_before_a_purge_brings_no_quote_back_in_its_outbox(
    world, platform, rig, tmp_path_factory
):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    await platform.say(platform.dm, "The heirloom is under the third stair.")
    await rig.texts(1)
    await desk.export(world, outbox=True)
    assert "third stair" in desk.everything()
    await purge(world, {"source_event_ids": [desk.lines("outbox")[0]["event"]]})
    await desk.adopt(world)
    assert holders(world.home, "third stair") == []
