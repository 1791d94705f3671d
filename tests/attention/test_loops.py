import pytest
import trio

from tests.kit.fake_model import call, calls, http_error, say
from tests.kit.team import always_answer, name_of
from tests.kit.waiting import pass_time
from tests.kit.world import results


async def start_dm_loop(team):
    """Returns the DM of two bots that have talked until they were stopped."""
    team.habit = always_answer
    team.plan("Ada", call("bot_dm_send", bot_id="Bo", text="Ping.", end_turn=True))
    await team.post("Talk to Bo.", "Ada")
    (dm,) = (await team.world.call("channel.list", kind="bot-dm"))["channels"]
    return dm["channel_id"]


async def kinds(team):
    return [item["kind"] for item in await team.inbox()]


async def test_two_bots_in_a_dm_get_several_rounds_and_then_one_item(world, team):
    dm = await start_dm_loop(team)
    (item,) = await team.inbox()
    assert (item["kind"], item["channel_id"]) == ("loop-paused", dm)
    assert len(await world.said(dm)) == 9
    await team.restart()
    assert (len(world.fake.requests), await team.inbox()) == (9, [item])


@pytest.mark.parametrize(
    ("limits", "messages", "held_by"),
    [({"bot_wakes": 1}, 3, "bot_wakes"), ({"hop_limit": 3, "bot_wakes": 99}, 4, "hop_limit")],
)
async def test_both_limits_are_settings(world, team, limits, messages, held_by):
    await world.call("settings.set", **limits)
    timeline = await world.timeline(await start_dm_loop(team))
    explained = await world.call("message.why", message_id=timeline[-1]["message_id"])
    (held,) = [each for each in explained["bots"] if each["admitted"]]
    assert (len(timeline), held["grounds"]["held_by"]) == (messages, held_by)
    assert "loop guard" in held["verdict"]


async def test_the_human_lets_a_loop_go_on_or_rest(world, team):
    dm = await start_dm_loop(team)
    await team.act((await team.inbox())[0], "continue")
    assert len(await world.said(dm)) == 18
    (item,) = await team.inbox()
    await team.act(item, "dismiss")
    await team.restart()
    assert (len(await world.said(dm)), await team.inbox()) == (18, [])
    assert len(await team.inbox("handled")) == 2


@pytest.mark.parametrize("mode", ["all", "digest"])
async def test_two_bots_in_a_group_stop_until_the_human_speaks_again(clock, world, team, mode):
    async def rounds_after(text):
        before = len(await world.said("Crew"))
        await team.post(text)
        for _ in range(12):
            await team.wait(clock, 31)
        return len(await world.said("Crew")) - before

    team.habit = always_answer
    await team.tune(mode, "Ada", "Bo")
    for text in ("Discuss.", "Something else."):
        assert 6 <= await rounds_after(text) <= 10
        assert await kinds(team) == ["loop-paused"]


async def test_three_slow_bots_stop_though_the_host_restarts_midway(clock, world, team):
    async def slowly(request):
        await trio.sleep(20)
        return always_answer(request)

    async def progress():
        params = {"channel_id": "Trio", "message_id": asked, "timeout_seconds": 0}
        return (await world.call("channel.wait", **params))["progress"]

    await team.group("Trio", *team.ids)
    await team.tune("all", *team.ids, channel_id="Trio")
    team.habit = slowly
    asked = await world.send("Discuss.", "Trio")
    while len(await world.said("Trio")) < 6:
        await pass_time(clock, 20)
    await world.restart()
    while await progress() == "working":
        await pass_time(clock, 20)
    await world.settle()
    assert 6 < len(await world.said("Trio")) <= 15
    assert await kinds(team) == ["loop-paused"]


async def test_a_restart_does_not_reset_the_count_of_wakes(world, team):
    await world.call("settings.set", bot_wakes=2)
    team.plan("Bo", call("bot_dm_send", bot_id="Ada", text="1", end_turn=True))
    team.plan("Bo", call("bot_dm_send", bot_id="Ada", text="2").paused(trio.Event()))
    team.habit = always_answer
    team.plan("Ada", call("bot_dm_send", bot_id="Bo", text="Ping.", end_turn=True))
    await world.send("Talk to Bo.")
    await world.fake.wait_for_requests(4)
    await team.restart()
    (item,) = await team.inbox()
    assert len(await world.said(item["channel_id"])) == 5


async def test_a_failure_notice_wakes_nobody(world, team):
    team.habit = lambda request: http_error(401) if name_of(request) == "Bo" else say("")
    await team.tune("all", "Ada", "Bo")
    await team.post("Discuss.")
    assert (await team.notice_codes("Bo"), await team.notice_codes()) == (["model-unavailable"], [])
    assert len(world.fake.requests) == 2


async def test_a_bot_that_answers_every_report_with_more_work_meets_its_own_cap(world, team):
    await world.call("settings.set", report_wakes=6)
    more = call("create_assignment", purpose="Again", instructions="Go.")
    team.habit = lambda request: calls(more, call("channel_send", text="On it.", end_turn=True))
    asked = await team.post("Never stop.", "Ada")
    assert (len(team.requests("Ada")), await kinds(team)) == (7, ["loop-paused"])
    assert await world.wait(asked) == "paused"


async def test_bots_that_write_too_fast_wait_for_a_cooldown_or_the_human(clock, world, team):
    async def outcomes(count, channel="Crew"):
        sends = [call("channel_send", channel_id=channel, text="Spam.")] * count
        return [result.get("code", "sent") for result in await team.use_all("Ada", *sends)]

    await world.call("settings.set", channel_rate=1)
    await team.tune("silent", "Ada", "Bo")
    assert await outcomes(4) == ["sent"] * 3 + ["rate-limited"]
    assert 0 < results(team.requests("Ada")[-1])[-1]["retry_after_seconds"] <= 60
    assert await outcomes(5, "Ada") == ["sent"] * 5
    await team.restart()
    await team.wait(clock, 30)
    assert await outcomes(1) == ["rate-limited"]
    await team.wait(clock, 31)
    assert await outcomes(4) == ["sent"] * 3 + ["rate-limited"]
    await team.post("Go on.")
    assert await outcomes(1) == ["sent"]
