import json

from tests.gateway.history import caught_up
from tests.kit.fake_model import call, http_error, in_order
from tests.kit.world import reply, results


def changes(rpc):
    return rpc.notifications("activity.changed")


def phases(rpc):
    return [change["bot"]["phase"] for change in changes(rpc)]


async def test_the_baseline_shows_the_bots_that_are_not_at_rest(world, model):
    bo = await world.add_bot("Bo")
    cy = await world.add_bot("Cy")
    await world.call("bot.pause", bot_id="Cy")
    await world.send("hi", to="Bo")
    await model.next()
    baseline = await world.call("activity.subscribe")
    shown = {bot["bot_id"]: (bot["phase"], bot["paused"]) for bot in baseline["bots"]}
    assert shown == {bo["bot_id"]: ("thinking", None), cy["bot_id"]: ("idle", "paused-by-human")}


async def test_changes_follow_the_baseline_one_revision_at_a_time(world):
    bots = ["Ada", "Bo", "Cy"]
    await world.ask("before anyone looks")
    await world.settle()
    baseline = await world.call("activity.subscribe")
    for bot in bots[1:]:
        await world.add_bot(bot)
    for bot, message_id in [(bot, await world.send("hi", to=bot)) for bot in bots]:
        await world.wait(message_id, to=bot)
    await world.settle()
    async with world.connect() as other:
        fresh = await other.call("activity.subscribe")
    await world.call("host.status")
    seen = changes(world.rpc)
    assert phases(world.rpc).count("thinking") == 3
    assert [c["revision"] for c in seen] == [
        *range(baseline["revision"] + 1, fresh["revision"] + 1)
    ]
    assert {change["generation"] for change in seen} == {baseline["generation"]}
    folded = {change["bot"]["bot_id"]: change["bot"] for change in seen}
    assert ([bot["phase"] for bot in folded.values()], fresh["bots"]) == (["idle"] * 3, [])


async def test_activity_names_tools_and_never_shows_their_arguments(world, model):
    await world.call("activity.subscribe")
    await world.send("SECRET")
    await model.step(call("create_assignment", purpose="SECRET", instructions="SECRET"))
    request = await model.next()
    assignment_id = results(request)[0]["assignment_id"]
    request.answer(call("wait_for_assignment", assignment_id=assignment_id, timeout_seconds=117))
    await world.rpc.until(lambda: "wait_for_assignment" in json.dumps(changes(world.rpc)))
    shown = json.dumps([changes(world.rpc), await world.call("activity.subscribe")])
    assert '"kinds": ["wait"]' in shown
    assert "SECRET" not in shown
    assert "timeout_seconds" not in shown


async def test_a_pause_and_its_end_are_changes(world):
    world.fake.script = in_order(http_error(401), reply("back"))
    await world.call("activity.subscribe")
    await world.ask("hi")
    await caught_up(world)
    assert changes(world.rpc)[-1]["bot"]["paused"] == "model-unavailable"
    await world.call("bot.resume", bot_id="Ada")
    assert changes(world.rpc)[-1]["bot"]["paused"] is None


async def test_a_restart_begins_a_new_generation(world):
    before = await world.call("activity.subscribe")
    await world.restart()
    assert (await world.call("activity.subscribe"))["generation"] != before["generation"]


async def test_unsubscribing_stops_the_changes(world):
    await world.call("activity.subscribe")
    await world.call("activity.unsubscribe")
    await world.ask("hi")
    assert changes(world.rpc) == []
