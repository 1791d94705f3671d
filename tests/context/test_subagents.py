import pytest

from harness.assignments.subagents import MAX_PER_REQUEST
from tests.kit.fake_model import call, calls, http_error, say
from tests.kit.world import eventually, items, reply, report, results


def is_subagent(request):
    return "one part of a larger task" in request.system


@pytest.fixture
def start(world, model):
    async def start(**more):
        await world.send("go")
        create = call("create_assignment", purpose="p", instructions="The word is kumquat.", **more)
        await model.step(calls(create, reply("ok")))
        return await model.next_assignment()

    return start


async def test_fresh_and_forked_subagents_run_side_by_side_in_no_slot(world, model, start):
    await world.call("settings.set", assignment_limit=1)
    work = await start()
    work.answer(calls(call("bot_subagent", task="fresh"), call("bot_subagent_fork", task="fork")))
    both = [await model.next(is_subagent) for _ in range(2)]
    for request in both:
        task = items(request.last)[0]["instructions"]
        assert (b"kumquat" in request.raw) == (task == "fork")
        assert request.system.split("The system:")[1] == work.system.split("The system:")[1]
        request.answer(say(f"{task} done"))
    answers = {result["answer"] for result in results(await model.next_assignment())}
    assert answers == {"fresh done", "fork done"}
    by_role = (await world.call("usage.get", by=["role"]))["rows"]
    assert {row["key"]["role"]: row["spending"]["calls"] for row in by_role}["subagent"] == 2
    assert len((await world.call("assignment.list"))["assignments"]) == 1


async def test_a_subagent_cannot_report_or_speak_and_depth_is_bounded(model, start):
    (await start()).answer(call("bot_subagent", task="one"))
    (await model.next(is_subagent)).answer(call("bot_subagent", task="two"))
    deepest = await model.next(is_subagent)
    deepest.answer(calls(report("completed", "x"), reply("x"), call("bot_subagent", task="three")))
    codes = [result["code"] for result in results(await model.next(is_subagent))]
    assert codes == ["unknown-tool", "unknown-tool", "subagent-limit"]


async def test_the_number_of_subagents_is_bounded(model, start):
    (await start()).answer(calls(*[call("bot_subagent", task="t")] * (MAX_PER_REQUEST + 2)))
    for _ in range(MAX_PER_REQUEST):
        (await model.next(is_subagent)).answer(say("done"))
    assert sum("code" in result for result in results(await model.next_assignment())) == 2


async def test_a_failed_subagent_fails_only_its_call(world, model, start):
    asking = await start()
    world.fake.script = lambda r: http_error(400, "Malformed.") if is_subagent(r) else model(r)
    asking.answer(call("bot_subagent", task="t"))
    assert results(await model.next_assignment())[0]["code"] == "model-rejected"


async def test_stopping_an_assignment_stops_its_subagents(world, model, start):
    (await start(continuity_key="k")).answer(call("bot_subagent", task="t"))
    await model.next(is_subagent)
    await world.call("assignment.stop", assignment_id="k", bot_id="Ada")

    async def left():
        return "subagent" in str(await world.call("activity.subscribe"))

    await eventually(left, False)


@pytest.mark.parametrize(("other", "sent"), [("none", "none"), ("low", "high")])
async def test_the_effort_none_is_a_placeholder_only_if_no_route_has_it(world, start, other, sent):
    routes = [{"model": "main", "effort": effort} for effort in ("high", other)]
    plan = {"orchestrator": {"model": "main"}, "assignments": routes}
    await world.call("plan.set", bot_id="Ada", plan=plan)
    assert (await start(effort="none")).body["reasoning_effort"] == sent


async def test_a_model_plan_decides_the_routes(world, model, start):
    for name in ("big", "small"):
        await world.add_model(name)
    routes = [
        {"model": "big", "effort": "high"},
        {"model": "big", "effort": "low"},
        {"model": "small"},
    ]
    plan = {"orchestrator": {"model": "main", "effort": "low"}, "assignments": routes}
    await world.call("model_preset.set", name="team", plan=plan)
    assert await world.call("plan.set", bot_id="Ada", preset="team") == plan
    await world.call("model_preset.set", name="team", plan={"orchestrator": {"model": "small"}})
    assert await world.call("plan.get", bot_id="Ada") == plan
    assert (await world.refusal("model.remove", name="big")).code == "conflict"

    work = await start(effort="low")
    assert world.fake.requests[0].body["reasoning_effort"] == "low"
    assert (work.model, work.body["reasoning_effort"]) == ("big", "low")
    await world.call("plan.set", bot_id="Ada", plan={**plan, "assignments": routes[2:]})
    work.answer(calls(call("bot_subagent", task="t"), call("bot_subagent", task="t", model="big")))
    (await model.next(is_subagent)).answer(say("done"))
    later = await model.next_assignment()
    assert later.model == "big"
    refused, done = results(later)
    assert (refused["code"], done["model"]) == ("route-not-allowed", "small")

    await world.call("model.remove", name="big")
    later.answer(report("progress", "Half."))
    assert "was removed" in items((await model.next()).last)[-1]["text"]


async def test_usage_is_kept_by_day_bot_and_model_with_its_cache_share(world):
    for text in ("one", "two"):
        await world.ask(text)
    await world.restart()
    (row,) = (await world.call("usage.get", by=["day", "bot_id", "provider", "model"]))["rows"]
    assert row["key"]["model"] == "main"
    assert row["spending"]["input_tokens"] == sum(each.tokens for each in world.fake.requests)
    assert 0.4 < row["cache_share"] < 0.5
