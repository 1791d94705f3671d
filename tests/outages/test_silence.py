import pytest
import trio

from harness.models import registry
from tests.kit.fake_model import call, calls, http_error, in_order, say, silence
from tests.kit.waiting import hurrying, pass_time, quiet
from tests.kit.world import eventually, open_world, reply


async def codes(world):
    return [notice["notice"]["code"] for notice in await world.notices()]


async def test_a_slow_model_is_reported_once_and_not_cut_off(clock, world, model):
    asked = await world.send("hi")
    held = await model.next()
    await pass_time(clock, 30)
    assert await codes(world) == []
    await pass_time(clock, 20)
    await eventually(lambda: codes(world), ["model-silent"])
    shown = (await world.call("bot.get", bot_id="Ada"))["outage"]
    assert (shown["cause"], shown["calling"]) == ("silent", True)
    await pass_time(clock, 190)
    waited = await world.call("channel.wait", channel_id="Ada", message_id=asked, timeout_seconds=0)
    assert waited["progress"] == "working"
    held.answer(reply("At last."))
    assert await world.wait(asked) == "done"
    assert (await codes(world), len(world.fake.requests)) == (["model-silent"], 1)
    assert (await world.call("bot.get", bot_id="Ada"))["outage"] is None


@pytest.mark.parametrize(
    ("waits", "notices"), [([70] * 5, 1), ([1, 1, 1, 200, 1, 50], 2), ([70, 70, 120], 2)]
)
async def test_what_is_usual_for_a_model_is_no_news(clock, world, model, waits, notices):
    for seconds in waits:
        asked = await world.send("hi")
        held = await model.next()
        await pass_time(clock, seconds)
        held.answer(reply("ok"))
        await world.wait(asked)
    assert await codes(world) == ["model-silent"] * notices


async def test_one_message_gets_one_notice_however_many_calls_are_slow(clock, world, model):
    asked = await world.send("hi")
    for seconds, answer in [(60, call("list_assignments")), (140, reply("ok"))]:
        held = await model.next()
        await pass_time(clock, seconds)
        held.answer(answer)
    assert (await world.wait(asked), await codes(world)) == ("done", ["model-silent"])


async def test_a_stream_that_stalls_is_silent_too(clock, world):
    world.fake.script = lambda _: reply("one two").in_fragments(3).paused(trio.Event(), "one")
    await world.send("hi")
    await world.fake.wait_for_requests(1)
    await pass_time(clock, 50)
    await eventually(lambda: codes(world), ["model-silent"])


async def test_a_model_that_is_reasoning_is_not_silent(clock, world):
    answer = calls(reply("ok"), reasoning="Hm. " * 60).in_fragments(30).paced(10)
    world.fake.script = lambda _: answer
    asked = await world.send("hi")
    while not await world.said():
        await pass_time(clock, 10)
    assert (await world.wait(asked), await codes(world)) == ("done", [])


async def test_retries_and_a_restart_do_not_repeat_the_notice(clock, world):
    world.fake.script = lambda _: silence()
    await world.send("hi")
    for count, seconds in [(1, 50), (1, 260), (1, 1), (2, 50)]:
        await world.fake.wait_for_requests(count)
        await pass_time(clock, seconds)
    await world.restart()
    await world.fake.wait_for_requests(3)
    await pass_time(clock, 50)
    assert await codes(world) == ["model-silent"]
    await world.call("bot.stop", bot_id="Ada")
    await world.settle()
    assert (await world.call("bot.get", bot_id="Ada"))["outage"] is None


async def test_another_model_takes_over_at_once_when_the_human_chooses_it(clock, world):
    world.fake.script = lambda request: silence() if request.model == "main" else reply("Here.")
    await world.add_model("other")
    asked = await world.send("hi")
    await world.fake.wait_for_requests(1)
    await pass_time(clock, 50)
    await eventually(lambda: codes(world), ["model-silent"])
    await world.call("bot.update", bot_id="Ada", model="other")
    assert await world.wait(asked) == "done"
    assert (await world.said(), await codes(world)) == (["Here."], ["model-silent"])


async def test_what_the_server_reports_meanwhile_ends_no_slow_call(clock, world, model):
    asked = await world.send("hi")
    held = await model.next()
    await pass_time(clock, 50)
    await eventually(lambda: codes(world), ["model-silent"])
    main = world.runtime.database.peek(lambda db: registry.get(db, "main"))
    await world.runtime.models.look_ups.note_thoughts(main, opened=True)
    await pass_time(clock, 1)
    held.answer(reply("At last."))
    assert len(world.fake.requests) == 1
    assert await world.wait(asked) == "done"


async def spending(world):
    return (await world.call("usage.get"))["total"]["spending"]


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_attempts_that_broke_off_are_counted_and_unbilled_ones_cost_nothing(
    clock, tmp_path, api
):
    script = in_order(http_error(503), say("word " * 800).failing(), reply("ok"))
    async with open_world(tmp_path, script, api=api) as world, hurrying(clock):
        await world.ask("word " * 2000)
        spent, size = await spending(world), world.fake.requests[0].tokens
        assert (spent["calls"], spent["failed_calls"]) == (2, 2)
        counted = spent["input_tokens"] + spent["output_tokens"] + spent["estimated_tokens"]
        assert 2 * size + 900 < counted < 3 * size + 900


async def test_the_budget_ends_the_retries(world):
    await world.call("bot.update", bot_id="Ada", daily_tokens=1000)
    world.fake.script = lambda _: say("never whole").failing()
    assert await world.ask("word " * 2000) == "paused"
    await world.settle()
    assert (len(world.fake.requests), await codes(world)) == (1, ["budget-spent"])
    assert await world.states() == ["retryable"]


async def test_an_answer_that_the_human_stops_is_counted(world):
    answer = call("list_assignments").paused(trio.Event())
    world.fake.script = lambda _: answer
    await world.send("hi")
    await world.fake.wait_for_requests(1)
    await quiet()
    await world.call("bot.stop", bot_id="Ada")
    await world.settle()
    spent = await spending(world)
    assert (spent["calls"], spent["failed_calls"]) == (1, 0) and spent["estimated_tokens"] > 500
