import trio

from tests.kit.fake_model import call, calls, raw_stream
from tests.kit.fake_streams import openai_stream
from tests.kit.team import done
from tests.kit.world import is_assignment, report

START = call("create_assignment", purpose="Count", instructions="Go.")


async def today(world):
    return (await world.call("overview.get"))["today"]["bots"][0]


async def paused(world):
    return (await world.call("bot.get", bot_id="Ada"))["paused"]


async def test_cache_reads_count_a_tenth(clock, world, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    for text in ("one", "two"):
        await team.post(text, "Ada")
    day, (first, second) = await today(world), world.fake.requests
    assert (day["daily_tokens"], day["spending"]["cache_read_tokens"]) == (5_000_000, first.tokens)
    assert day["counted_tokens"] == (
        second.tokens + first.tokens // 10 + day["spending"]["output_tokens"]
    )


async def test_a_spent_bot_keeps_its_inbox_tells_once_and_resumes_at_midnight(clock, world, team):
    await world.call("settings.set", time_zone="Asia/Tokyo", daily_tokens=100)
    await team.wait_until(clock, "2040-01-10T12:00+09:00")
    for text in ("one", "two", "three"):
        await team.post(text, "Ada")
        await team.restart()
    assert await world.states() == ["handled", "pending", "pending"]
    assert await team.notice_codes("Ada") == ["budget-spent"]
    assert [item["kind"] for item in await team.inbox()] == ["bot-paused"]
    assert (await world.refusal("bot.resume", bot_id="Ada")).code == "budget-spent"

    await team.wait_until(clock, "2040-01-10T23:59+09:00")
    assert len(world.fake.requests) == 1
    await team.wait_until(clock, "2040-01-11T00:00:01+09:00")
    assert (team.heard("Ada"), len(world.fake.requests)) == (["one", "two", "three"], 2)


async def test_a_turn_halts_at_the_budget_and_goes_on_when_that_is_raised(clock, world, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    await world.call("bot.update", bot_id="Ada", daily_tokens=100)
    team.plan("Ada", call("list_assignments"), done("Ada"))
    asked = await team.post("Look around.", "Ada")
    assert (await world.wait(asked), len(world.fake.requests)) == ("paused", 1)
    await team.post("Hello.", "Bo")
    assert await world.said("Bo") == ["ok"]

    await team.do("bot.update", bot_id="Ada", daily_tokens=0)
    assert (await world.wait(asked), await paused(world)) == ("done", None)
    assert team.heard("Ada") == ["Look around."]


async def test_assignments_spend_their_bots_budget_and_halt_with_it(clock, world, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    await world.call("bot.update", bot_id="Ada", daily_tokens=5500)
    team.assignment_habit = lambda request: report("progress", "Still going.")
    team.plan("Ada", calls(START, done("Ada")))
    await team.post("Count for ever.", "Ada")
    assert 1 < sum(map(is_assignment, world.fake.requests)) < 30
    (assignment,) = (await world.call("assignment.list"))["assignments"]
    assert (assignment["last_run"], await paused(world)) == ("interrupted", "budget-spent")
    await team.do("bot.update", bot_id="Ada", daily_tokens=1_000_000)
    assert team.news("Ada")[-1]["event"] == "interrupted"


async def test_a_server_that_reports_no_usage_is_estimated(clock, world, team):
    await team.wait_until(clock, "2040-01-10T12:00Z")
    await world.call("bot.update", bot_id="Ada", daily_tokens=1000)
    team.plan("Ada", raw_stream(b"".join(p.data for p in openai_stream(done("Ada"), "main", None))))
    await team.post("Hello.", "Ada")
    (request,) = world.fake.requests
    assert request.tokens <= (await today(world))["counted_tokens"] <= 2 * request.tokens
    assert await paused(world) == "budget-spent"


async def test_midnight_does_not_end_a_pause_by_the_human(clock, world, team):
    await world.call("bot.update", bot_id="Ada", daily_tokens=100)
    await team.post("one", "Ada")
    await team.do("bot.pause", bot_id="Ada")
    await team.post("two", "Ada")
    await team.wait(clock, 86_400)
    assert (await paused(world), len(world.fake.requests)) == ("paused-by-human", 1)


async def test_a_pause_drops_the_calls_under_way_and_keeps_what_they_were_for(world, team):
    never = trio.Event()
    team.assignment_habit = lambda request: report("completed", "Never.").paused(never)
    team.plan("Ada", START, done("Ada").paused(never))
    asked = await world.send("Count.")
    await world.fake.wait_for_requests(3)
    await team.do("bot.pause", bot_id="Ada")
    await team.post("Still there?", "Ada")
    await team.restart()
    assert (await world.wait(asked), len(world.fake.requests)) == ("paused", 3)
    assert (await world.notices(), await team.inbox()) == ([], [])

    await team.do("bot.resume", bot_id="Ada")
    assert (await world.said(), set(await world.states())) == (["ok"], {"handled"})
    assert team.news("Ada")[-1]["event"] == "interrupted"


async def test_a_stop_needs_no_model_call(world, team):
    await team.occupy("Ada")
    assert await team.do("bot.stop", bot_id="Ada") == {"was_busy": True}
    assert (await world.states(), len(world.fake.requests)) == (["ignored"], 1)


async def test_a_bot_is_created_with_its_budget(world):
    for name, given, kept in [("Di", 1000, 1000), ("Ed", 0, None)]:
        await world.add_bot(name, daily_tokens=given)
        assert (await world.call("bot.get", bot_id=name))["daily_tokens"] == kept
