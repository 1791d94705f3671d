import pytest

from tests.kit.fake_model import call, http_error, say, silence
from tests.kit.waiting import hurrying, pass_time, quiet
from tests.kit.world import eventually, is_assignment, open_world, reply, report

DOWN = http_error(503)
LONG_DOWN = http_error(503, headers={"retry-after": "600"})
NO_CREDIT = http_error(402, "Insufficient Balance")


class Servers:
    """Each model answers with its name, unless it is in `faults`."""

    def __init__(self, **faults):
        self.faults = faults

    def __call__(self, request):
        return self.faults.get(request.model) or reply(f"from {request.model}")


async def plan(world, *fallbacks, **more):
    for name in fallbacks:
        await world.add_model(name)
    routes = {"orchestrator": {"model": "main"}, "fallbacks": [{"model": n} for n in fallbacks]}
    await world.call("plan.set", bot_id="Ada", plan=routes | more)


async def codes(world):
    return [notice["notice"]["code"] for notice in await world.notices()]


async def outage(world):
    return (await world.call("bot.get", bot_id="Ada"))["outage"]


def called(world):
    return [request.model for request in world.fake.requests]


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        (DOWN, "unreachable", 2),
        (http_error(429, headers={"retry-after": "20"}), "rate-limited", 1),
        (NO_CREDIT, "no-credit", 1),
    ],
    ids=["down", "limited", "broke"],
)
async def test_a_fallback_stands_in_says_so_once_and_gives_way(
    clock, world, fault, cause, attempts
):
    world.fake.script = servers = Servers(main=fault)
    await plan(world, "spare")
    async with hurrying(clock):
        assert await world.ask("one") == "done"
    assert await world.ask("two") == "done"
    assert called(world) == ["main"] * attempts + ["spare", "spare"]
    shown = await outage(world)
    assert (shown["model"], shown["cause"], shown["fallback"]) == ("main", cause, "spare")
    assert 10 < shown["retry_at"] - world.now() <= 30
    assert (await world.call("overview.get"))["today"]["bots"][0]["outage"] == shown
    await pass_time(clock, 31)
    async with hurrying(clock):
        await world.ask("three")
    assert called(world)[-2:] == ["main", "spare"]
    servers.faults.clear()
    await pass_time(clock, 61)
    await world.ask("four")
    assert await world.said() == ["from spare"] * 3 + ["from main"]
    assert (await codes(world), await outage(world)) == (["model-fallback"], None)
    assert "`spare`" in (await world.notices())[0]["text"]


async def test_a_relapse_is_not_told_again_and_a_later_outage_is(clock, world):
    world.fake.script = servers = Servers()
    await plan(world, "spare")
    for rest, notices in [(0, 1), (0, 1), (700, 2)]:
        await pass_time(clock, rest)
        servers.faults["main"] = NO_CREDIT
        await world.ask("out")
        servers.faults.clear()
        await pass_time(clock, 130)
        await world.ask("back")
        assert len(await world.notices()) == notices
    assert await world.said() == ["from spare", "from main"] * 3


async def test_fallbacks_go_in_order_past_those_that_are_of_no_use(world):
    world.fake.script = Servers(main=NO_CREDIT, a=http_error(401), b=http_error(400), c=LONG_DOWN)
    await plan(world, "a", "b", "c", "d", "e")
    assert await world.ask("hi") == "done"
    assert list(dict.fromkeys(called(world))) == ["main", "a", "b", "c", "d"]
    assert (await world.said(), (await outage(world))["fallback"]) == (["from d"], "d")
    await world.restart()
    assert await world.ask("again") == "done"
    assert await codes(world) == ["model-fallback"] * 4


@pytest.mark.parametrize("fault", [http_error(401), http_error(400)], ids=["key", "refusal"])
async def test_what_only_the_human_can_mend_is_no_reason_to_switch(world, fault):
    world.fake.script = Servers(main=fault)
    await plan(world, "spare")
    assert await world.ask("hi") != "done"
    assert set(called(world)) == {"main"}


async def test_with_every_model_out_the_bot_waits_and_says_until_when(clock, world):
    world.fake.script = servers = Servers(main=NO_CREDIT, spare=LONG_DOWN)
    await plan(world, "spare")
    assert await world.ask("hi") == "failed"
    text = (await world.notices())[-1]["text"]
    assert "Insufficient Balance" in text and "`spare` failed too" in text
    shown = await outage(world)
    assert shown["fallback"] is None and 590 < shown["retry_at"] - world.now() <= 600
    del servers.faults["spare"]
    await pass_time(clock, 601)
    await eventually(world.said, ["from spare"])
    assert await codes(world) == ["model-fallback", "model-unreachable"]


async def test_with_no_credit_anywhere_it_pauses_and_mending_the_fallback_is_enough(world):
    world.fake.script = servers = Servers(main=NO_CREDIT, spare=NO_CREDIT)
    await plan(world, "spare")
    assert await world.ask("hi") == "paused"
    del servers.faults["spare"]
    await world.add_model("spare", max_output_tokens=999)
    await eventually(world.said, ["from spare"])


async def test_a_smaller_fallback_compacts_first_and_one_that_is_down_costs_no_history(
    clock, world
):
    def script(request):
        if "Write a summary" in request.last.text[:100]:
            return servers.faults.get(request.model) or say("We talked.")
        return servers(request)

    world.fake.script, servers = script, Servers()
    await plan(world, "spare")
    await world.add_model("spare", context_tokens=10_000)
    for _ in range(8):
        await world.ask("word " * 1500)
    servers.faults.update(main=LONG_DOWN, spare=LONG_DOWN)
    assert await world.ask("and now?") == "failed"
    assert "replaced" not in [event["type"] for event in await world.events()]
    del servers.faults["spare"]
    await pass_time(clock, 601)
    await eventually(world.states, ["handled"] * 9)
    assert max(each.tokens for each in world.fake.requests if each.model == "spare") < 10_000
    assert "We talked." in world.fake.requests[-1].messages[0].text


async def test_a_silent_model_is_given_its_time_once_and_then_holds_up_no_more(clock, world):
    world.fake.script = Servers(main=silence())
    await plan(world, "spare")
    for seen, waits in [(1, [46, 260]), (3, [46])]:
        asked = await world.send("hi")
        await world.fake.wait_for_requests(seen)
        for seconds in waits:
            await quiet()
            assert len(world.fake.requests) == seen
            clock.jump(seconds)
        assert await world.wait(asked) == "done"
        await pass_time(clock, 31)
    assert called(world) == ["main", "spare"] * 2
    assert await codes(world) == ["model-silent", "model-fallback"]


async def test_a_running_assignment_goes_on_with_its_history_on_another_api(world, model):
    await plan(world, "spare")
    await world.add_model("spare", api="anthropic")
    await world.send("Work.")
    await model.step(call("create_assignment", purpose="Count", instructions="Count sheep."))
    await model.step(reply("On it."))
    (await model.next_assignment()).answer(report("progress", "One sheep."))
    (await model.next_assignment()).answer(NO_CREDIT)
    moved = await model.next_assignment()
    assert moved.model == "spare" and b"One sheep." in moved.raw
    moved.answer(report("completed", "Two."))
    assert (await model.step(reply("Two."))).model == "spare"
    assert await world.wait("m1") == "done"
    assert await codes(world) == ["model-fallback"]


@pytest.mark.parametrize(
    ("chosen", "routes", "resumed_on"),
    [
        ({}, ["new", "old"], "new"),
        ({"model": "old"}, ["new"], "new"),
        ({"model": "old"}, ["new", "old"], "old"),
    ],
)
async def test_a_failed_assignment_resumes_on_the_current_plan(
    world, model, chosen, routes, resumed_on
):
    for name in ("old", "new"):
        await world.add_model(name)
    await plan(world, assignments=[{"model": "old"}])
    await world.send("Work.")
    await model.step(call("create_assignment", purpose="Count", instructions="Sheep.", **chosen))
    await model.step(reply("On it."))
    (await model.next_assignment()).answer(report("progress", "One sheep."))
    (await model.next_assignment()).answer(LONG_DOWN)
    told = await model.next()
    await plan(world, assignments=[{"model": name} for name in routes])
    (failed,) = (await world.call("assignment.list", bot_id="Ada"))["assignments"]
    told.answer(call("send_assignment_request", assignment_id=failed["assignment_id"], text="Go."))
    resumed = await model.next(is_assignment)
    assert resumed.model == resumed_on and b"One sheep." in resumed.raw


async def test_fallbacks_are_stored_checked_and_keep_their_models_from_removal(tmp_path):
    async with open_world(tmp_path) as world:
        await world.add_model("spare")
        own = {"orchestrator": {"model": "main"}}
        wanted = own | {"fallbacks": [{"model": "spare", "effort": "low"}]}
        assert await world.call("plan.get", bot_id="Ada") == own
        await world.call("model_preset.set", name="safe", plan=wanted)
        await world.call("plan.set", bot_id="Ada", preset="safe")
        await world.restart()
        assert await world.call("plan.get", bot_id="Ada") == wanted
        assert (await world.refusal("model.remove", name="spare")).code == "conflict"
        for names, code in [(["none"], "not-found"), (["spare"] * 2, "invalid-params")]:
            bad = own | {"fallbacks": [{"model": name} for name in names]}
            assert (await world.refusal("plan.set", bot_id="Ada", plan=bad)).code == code


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ({"fallback": []}, "`plan` has no field `fallback`"),
        ({"fallbacks": [{"model": "main", "efort": "x"}]}, "`plan.fallbacks[0]` has no field"),
        ({"orchestrator": {"model": "main", "x": 1}}, "Its fields are: model, effort."),
    ],
)
async def test_an_unknown_field_is_refused_at_any_depth(world, more, complaint):
    bad = {"orchestrator": {"model": "main"}} | more
    for method, named in [("plan.set", {"bot_id": "Ada"}), ("model_preset.set", {"name": "p"})]:
        refusal = await world.refusal(method, plan=bad, **named)
        assert refusal.code == "invalid-params" and complaint in str(refusal)
